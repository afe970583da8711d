package io.shardfold.internal.metadata;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Java object, or the text of a literal, as PostgreSQL would for a key's type. Each method knows only the
 * spellings that mean the same on every version and under every setting, and gives null for the rest.
 */
final class KeyValues {
    private static final Pattern UUID_TEXT = Pattern.compile("(\\{)?((?:\\p{XDigit}{4}-?){7}\\p{XDigit}{4})(})?");
    private static final Pattern DECIMAL =
            Pattern.compile("[+-]?(\\d{1,500}(\\.\\d{0,500})?|\\.\\d{1,500})([eE][+-]?\\d{1,3})?");
    private static final Pattern ISO_8601 = Pattern.compile(
            "(?<date>\\d{4}-\\d\\d-\\d\\d)(?:[ T](?<time>\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,6})?)?) ?(?<offset>Z|[+-]\\d\\d(?::\\d\\d){0,2})?)?");

    /** Beyond this, writing a number out would cost more than asking a server. */
    private static final int MOST_ZEROS = 2000;

    private static final int NANO_DIGITS = 9;

    private record Written(LocalDateTime time, @Nullable ZoneOffset offset) {}

    private KeyValues() {}

    static @Nullable Long integer(Object value) {
        if (value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte) {
            return ((Number) value).longValue();
        }
        if (value instanceof Double || value instanceof Float) {
            // Past the width of its mantissa, one floating-point number equals several integers.
            double number = ((Number) value).doubleValue();
            boolean exact =
                    number == Math.rint(number) && Math.abs(number) < (value instanceof Float ? 0x1p24 : 0x1p53);
            return exact ? (Long) (long) number : null;
        }
        try {
            if (value instanceof String text) {
                // Java would also accept the digits of other scripts.
                return isAscii(text) ? (Long) Long.parseLong(text) : null;
            }
            BigDecimal number = decimal(value);
            return number == null ? null : (Long) number.longValueExact();
        } catch (NumberFormatException | ArithmeticException noPlainInteger) {
            return null;
        }
    }

    /** Without trailing zeros. A floating-point number is none, since it equals many. */
    static @Nullable BigDecimal decimal(Object value) {
        BigDecimal number;
        if (value instanceof BigDecimal given) {
            number = given;
        } else if (value instanceof Long
                || value instanceof Integer
                || value instanceof Short
                || value instanceof BigInteger
                || (value instanceof String text && DECIMAL.matcher(text).matches())) {
            number = new BigDecimal(value.toString());
        } else {
            return null;
        }
        return Math.abs((long) number.scale()) > MOST_ZEROS ? null : number.stripTrailingZeros();
    }

    static byte @Nullable [] uuid(Object value) {
        if (value instanceof UUID uuid) {
            return ByteBuffer.allocate(16)
                    .putLong(uuid.getMostSignificantBits())
                    .putLong(uuid.getLeastSignificantBits())
                    .array();
        }
        if (value instanceof String text) {
            Matcher uuid = UUID_TEXT.matcher(text);
            if (uuid.matches() && (uuid.group(1) == null) == (uuid.group(3) == null)) {
                return HexFormat.of().parseHex(uuid.group(2).replace("-", ""));
            }
        }
        return null;
    }

    static byte @Nullable [] bytes(Object value) {
        if (!(value instanceof String text)) {
            return value instanceof byte[] bytes ? bytes : null;
        }
        if (text.startsWith("\\x")
                && text.length() % 2 == 0
                && text.chars().skip(2).allMatch(HexFormat::isHexDigit)) {
            return HexFormat.of().parseHex(text, 2, text.length());
        }
        return isAscii(text) && text.indexOf('\\') < 0 ? text.getBytes(StandardCharsets.US_ASCII) : null;
    }

    static @Nullable LocalDate date(Object value) {
        Written written = written(value);
        if (written != null
                && written.offset() == null
                && written.time().toLocalTime().equals(LocalTime.MIDNIGHT)) {
            return written.time().toLocalDate();
        }
        return value instanceof LocalDate date ? date : null;
    }

    /** The type ignores an offset. */
    static @Nullable LocalDateTime timestamp(Object value) {
        Written written = written(value);
        return written != null ? written.time() : value instanceof LocalDateTime time ? time : null;
    }

    /** Without an offset, a time is in the session's zone, whose rules only the server has. */
    static @Nullable Instant instant(Object value) {
        Written written = written(value);
        if (written != null && written.offset() != null) {
            return written.time().toInstant(written.offset());
        }
        return value instanceof Instant time ? time : null;
    }

    static OptionalInt fractionDigits(KeyKind kind, Object value) {
        BigDecimal number =
                switch (kind) {
                    case NUMERIC -> decimal(value);
                    case TIMESTAMP -> fractionOf(timestamp(value));
                    case TIMESTAMPTZ -> fractionOf(instant(value));
                    default -> null;
                };
        return number == null ? OptionalInt.empty() : OptionalInt.of(number.scale());
    }

    /** Whether PostgreSQL can hold it: it has no zero, and no half of a surrogate pair. */
    static boolean isValid(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return text.indexOf(0) < 0
                        && StandardCharsets.UTF_8.newEncoder().canEncode(text);
            }
        }
        return text.indexOf(0) < 0;
    }

    static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > Byte.MAX_VALUE) {
                return false;
            }
        }
        return true;
    }

    private static @Nullable BigDecimal fractionOf(@Nullable TemporalAccessor time) {
        return time == null
                ? null
                : BigDecimal.valueOf(time.get(ChronoField.NANO_OF_SECOND), NANO_DIGITS)
                        .stripTrailingZeros();
    }

    private static @Nullable Written written(Object value) {
        Matcher parts = value instanceof String text ? ISO_8601.matcher(text) : null;
        if (parts == null || !parts.matches()) {
            return null;
        }
        String time = parts.group("time");
        String offset = parts.group("offset");
        try {
            return new Written(
                    LocalDate.parse(parts.group("date"))
                            .atTime(time == null ? LocalTime.MIDNIGHT : LocalTime.parse(time)),
                    offset == null ? null : ZoneOffset.of(offset));
        } catch (DateTimeException upToTheServer) {
            return null; // It accepts 24:00 and leap seconds.
        }
    }
}
