package io.shardfold.internal.cluster.commit;

import io.shardfold.internal.metadata.Node;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a transaction that several servers commit. The name says all that recovery needs to know.
 *
 * @param decider the id of the server whose commit decides the outcome
 * @param serial unique to this transaction; it starts with the time, so that decisions are appended to their index
 */
public record GlobalId(int decider, String serial) {
    private static final Pattern PREPARED_NAME =
            Pattern.compile("shardfold:([0-9a-f]+-[0-9a-f]+):(\\d{1,9}):\\d{1,9}:\\d+");

    public static GlobalId next(Node decider) {
        String time = Long.toHexString(System.currentTimeMillis());
        return new GlobalId(
                decider.id(),
                time + "-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    /** Empty for a transaction that someone else prepared. */
    public static Optional<GlobalId> parse(String preparedName) {
        Matcher parts = PREPARED_NAME.matcher(preparedName);
        return parts.matches()
                ? Optional.of(new GlobalId(Integer.parseInt(parts.group(2)), parts.group(1)))
                : Optional.empty();
    }

    /** Nodes can be databases of one server, where the names of prepared transactions must differ. The tag
     * tells whether the connection that prepared is still there. */
    public String preparedName(Node participant, int tag) {
        return "shardfold:" + serial + ":" + decider + ":" + tag + ":" + participant.id();
    }
}
