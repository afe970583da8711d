package io.shardfold.internal.effects.foreignkeys;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What a write at one end of a key asks of the other: a {@code shardfold.sealed_key_event}.
 *
 * @param key the key's label
 * @param bucket that of the rows at the other end, or null if they can be on any node
 * @param shown the value, if the role may see it
 * @param token the value, in a form that only the servers can make and read
 */
record KeyEvent(
        String key,
        Kind kind,
        Step step,
        @Nullable Integer bucket,
        @Nullable String shown,
        String token) {
    enum Kind {
        /** A row refers to a parent that its own server could not lock. */
        REFERS,
        /** A row has NULL in only some columns of a MATCH FULL key. */
        MIXED,
        DELETED,
        UPDATED,
        /** A parent has gone to another partition, under a key that its triggers were not told. */
        REPARTITIONED
    }

    enum Step {
        /** The rows that refer must change. */
        ACT,
        /** No row may refer. */
        RESTRICT,
        /** No row may refer, unless some parent has the value. */
        CHECK
    }

    static KeyEvent read(ResultSet row) throws SQLException {
        return new KeyEvent(
                row.getString("key"),
                Kind.valueOf(row.getString("kind")),
                Step.valueOf(row.getString("step")),
                row.getObject("bucket", Integer.class),
                row.getString("shown"),
                row.getString("token"));
    }

    /** The end at which it happened. */
    CrossingKey.Side side() {
        return kind == Kind.REFERS || kind == Kind.MIXED ? CrossingKey.Side.CHILD : CrossingKey.Side.PARENT;
    }
}
