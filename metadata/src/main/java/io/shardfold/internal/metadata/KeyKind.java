package io.shardfold.internal.metadata;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A family of shard key types whose equal values hash alike. Tables with the same kind of key are colocated. */
public enum KeyKind {
    INTEGER,
    TEXT,
    UUID;

    public static final int BUCKETS = 4096;

    /** The value cannot be hashed here with certainty; only a server can say what it equals. */
    public static final int UNKNOWN = -1;

    private static final Pattern UUID_TEXT = Pattern.compile("(\\{)?((?:\\p{XDigit}{4}-?){7}\\p{XDigit}{4})(})?");

    /** The kind that {@code shardfold.key_kind} calls by this name. */
    public static KeyKind named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }

    /** The bucket of an integer key. */
    private static int bucketOfInteger(long key) {
        return PgHash.ofInteger(key) & (BUCKETS - 1);
    }

    /**
     * The bucket of the key that equals this value, or {@link #UNKNOWN}. A String is read as a quoted literal of the
     * key's type would be. NULL is in bucket 0.
     */
    public int bucket(@Nullable Object value) {
        if (value == null) {
            return 0;
        }
        return switch (this) {
            case INTEGER -> ofInteger(value);
            case TEXT -> value instanceof String text ? ofText(text) : UNKNOWN;
            case UUID -> ofUuid(value);
        };
    }

    private static int ofInteger(Object value) {
        if (value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte) {
            return bucketOfInteger(((Number) value).longValue());
        }
        if (value instanceof String text) {
            return ofDigits(text);
        }
        if (value instanceof BigInteger number) {
            return number.bitLength() < Long.SIZE ? bucketOfInteger(number.longValue()) : UNKNOWN;
        }
        if (value instanceof BigDecimal number) {
            try {
                return bucketOfInteger(number.longValueExact());
            } catch (ArithmeticException fractionOrTooLarge) {
                return UNKNOWN;
            }
        }
        if (value instanceof Double || value instanceof Float) {
            // Past the width of its mantissa, one floating-point number equals several integers.
            double number = ((Number) value).doubleValue();
            boolean exact =
                    number == Math.rint(number) && Math.abs(number) < (value instanceof Float ? 0x1p24 : 0x1p53);
            return exact ? bucketOfInteger((long) number) : UNKNOWN;
        }
        return UNKNOWN;
    }

    /** Only plain decimals: spaces, {@code 0x1F} and {@code 1_000} are left to the server, whose version decides. */
    private static int ofDigits(String text) {
        for (int i = 0; i < text.length(); i++) {
            // Java would also accept the digits of other scripts.
            if (text.charAt(i) > '9') {
                return UNKNOWN;
            }
        }
        try {
            return bucketOfInteger(Long.parseLong(text));
        } catch (NumberFormatException notPlain) {
            return UNKNOWN;
        }
    }

    private static int ofText(String text) {
        for (int i = 0; i < text.length(); ) {
            int point = text.codePointAt(i);
            if (point == 0 || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
                return UNKNOWN;
            }
            i += Character.charCount(point);
        }
        return ofBytes(text.getBytes(StandardCharsets.UTF_8));
    }

    private static int ofUuid(Object value) {
        if (value instanceof java.util.UUID uuid) {
            return ofBytes(ByteBuffer.allocate(16)
                    .putLong(uuid.getMostSignificantBits())
                    .putLong(uuid.getLeastSignificantBits())
                    .array());
        }
        if (value instanceof String text) {
            Matcher uuid = UUID_TEXT.matcher(text);
            if (uuid.matches() && (uuid.group(1) == null) == (uuid.group(3) == null)) {
                return ofBytes(HexFormat.of().parseHex(uuid.group(2).replace("-", "")));
            }
        }
        return UNKNOWN;
    }

    private static int ofBytes(byte[] bytes) {
        return PgHash.ofBytes(bytes) & (BUCKETS - 1);
    }
}
