package io.shardfold.internal.session;

import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.AutoSave;

/** Commands that a server must run before and after some work. Those after it run only if it succeeds. */
public record Brackets(List<String> before, List<String> after) {
    public static final Brackets NONE = new Brackets(List.of(), List.of());

    /** These with others inside them. */
    public Brackets holding(Brackets inner) {
        return new Brackets(
                Stream.concat(before.stream(), inner.before.stream()).toList(),
                Stream.concat(inner.after.stream(), after.stream()).toList());
    }

    /** Sends them in round trips of their own. */
    public <T> T around(Connection server, SqlWork<T> work) throws SQLException {
        Rows.runAll(server, before);
        T result = work.run();
        Rows.runAll(server, after);
        return result;
    }

    /** Whether they may travel with a statement. If that fails, pgjdbc's {@code autosave} would undo them too. */
    public boolean canEnclose(Connection server) {
        return ((PGConnection) server).getAutosave() == AutoSave.NEVER;
    }

    /** One text for them and a statement, whose result follows one for each command {@link #before} it. */
    public String enclose(String statement) {
        return equals(NONE)
                ? statement
                : Stream.of(before, List.of(statement + "\n"), after)
                        .flatMap(List::stream)
                        .collect(Collectors.joining(";"));
    }
}
