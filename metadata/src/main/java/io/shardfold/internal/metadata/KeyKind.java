package io.shardfold.internal.metadata;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A family of shard key types whose equal values hash alike. Tables with the same kind of key are colocated. */
public enum KeyKind {
    INTEGER, TEXT, UUID;

    public static final int BUCKETS = 4096;

    /** The value cannot be hashed here with certainty; only a server can say what it equals. */
    public static final int UNKNOWN = -1;

    /**
     * The bucket of the key that equals this value, or {@link #UNKNOWN}. A String is read as a quoted literal of the
     * key's type would be. NULL is in bucket 0.
     */
    public int bucket(@Nullable Object value) {
        throw new UnsupportedOperationException();
    }
}
