package io.shardfold.internal.metadata;

import java.util.Locale;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A family of shard key types whose equal values hash alike. Tables with the same kind of key are colocated.
 *
 * <p>Two types share a kind only if {@code =} between them keeps that promise. So {@code char(n)} is not text: it equals
 * a {@code varchar} with more trailing spaces.
 */
public enum KeyKind {
    INTEGER(KeyHashes::ofInteger),
    TEXT(KeyHashes::ofText),
    UUID(KeyHashes::ofUuid),
    CHAR(KeyHashes::ofChar),
    CITEXT(KeyHashes::ofCitext),
    NUMERIC(KeyHashes::ofNumeric),
    DATE(KeyHashes::ofDate),
    TIMESTAMP(KeyHashes::ofTimestamp),
    TIMESTAMPTZ(KeyHashes::ofTimestamptz),
    BYTEA(KeyHashes::ofBytea),
    ENUM(KeyHashes::ofText);

    public static final int BUCKETS = 4096;

    /** The value cannot be hashed here with certainty; only a server can say what it equals. */
    public static final int UNKNOWN = -1;

    /** A parameter that is converted on its way to the server. */
    public interface Convertible {
        /** What the server makes of it for a key of this kind, or null if that is not certain. */
        @Nullable
        Object as(KeyKind kind);
    }

    @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
    private final ToIntFunction<Object> buckets;

    KeyKind(ToIntFunction<Object> buckets) {
        this.buckets = buckets;
    }

    /** The kind that {@code shardfold.key_kind} calls by this name. */
    public static KeyKind named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }

    /**
     * The bucket of the key that equals this value, or {@link #UNKNOWN}. A String is read as a quoted literal of the
     * key's type would be. NULL is in bucket 0.
     */
    public int bucket(@Nullable Object value) {
        if (value == null) {
            return 0;
        }
        Object plain = plain(value);
        return plain == null ? UNKNOWN : buckets.applyAsInt(plain);
    }

    /** The same as SQL, for an expression that has a type of this kind. */
    public String bucketSql(String value) {
        return switch (this) {
            case INTEGER, TEXT, UUID -> "shardfold.bucket(%s)".formatted(value);
            default -> "shardfold.bucket_of_%s(%s)".formatted(name().toLowerCase(Locale.ROOT), value);
        };
    }

    /** How many digits a number, or the seconds of a time, have after the point. Empty if it is neither. */
    public OptionalInt fractionDigits(Object value) {
        Object plain = plain(value);
        return plain == null ? OptionalInt.empty() : KeyValues.fractionDigits(this, plain);
    }

    /** Whether its types have a collation, which may find different strings equal. */
    public boolean isCollatable() {
        return this == TEXT || this == CHAR || this == CITEXT;
    }

    /** Whether values that are equal cannot be told apart, as 1.0 and 1.00 can. */
    public boolean hasOneSpelling() {
        return this != NUMERIC && this != CHAR && this != CITEXT;
    }

    private @Nullable Object plain(Object value) {
        return value instanceof Convertible given ? given.as(this) : value;
    }
}
