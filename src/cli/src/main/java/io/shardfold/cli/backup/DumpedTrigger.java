package io.shardfold.cli.backup;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;

/** Gives a trigger that the driver fires the condition that its user wrote. A cluster wraps it again if it needs to. */
final class DumpedTrigger {
    private DumpedTrigger() {}

    /** Any other statement stays as it is. */
    static Source asWritten(Source dumped) {
        TokenCursor in = dumped.cursor();
        if (!(in.at("create", "trigger") || in.at("create", "constraint", "trigger")) || !in.skipTo("when")) {
            return dumped;
        }
        String head = in.textFrom(0);
        if (!in.accept("when", "(", "shardfold", ".", "left_to_driver")) {
            return dumped;
        }
        int start = in.offset();
        boolean unconditional = in.at("(", "true", ")");
        in.skip();
        String condition = unconditional ? "" : " WHEN " + in.textFrom(start);
        return dumped.withText(
                head + condition + dumped.canonical().substring(in.next().end()));
    }
}
