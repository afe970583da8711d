package io.shardfold.internal.metadata;

import static io.shardfold.internal.metadata.KeyKind.UNKNOWN;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.Locale;

/** The Java twins of the SQL functions that give a key's bucket. Each gives {@link KeyKind#UNKNOWN} when in doubt. */
final class KeyHashes {
    /** PostgreSQL counts days and microseconds from here. */
    private static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);

    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final int NANOS_PER_MICRO = 1000;

    private KeyHashes() {}

    static int ofInteger(Object value) {
        Long number = KeyValues.integer(value);
        return number == null ? UNKNOWN : bucket(PgHash.ofInteger(number));
    }

    static int ofText(Object value) {
        return value instanceof String text && KeyValues.isValid(text)
                ? bucket(PgHash.ofBytes(text.getBytes(StandardCharsets.UTF_8)))
                : UNKNOWN;
    }

    static int ofUuid(Object value) {
        byte[] bytes = KeyValues.uuid(value);
        return bytes == null ? UNKNOWN : bucket(PgHash.ofBytes(bytes));
    }

    static int ofChar(Object value) {
        if (!(value instanceof String text)) {
            return UNKNOWN;
        }
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return ofText(text.substring(0, end));
    }

    /** Beyond ASCII, the lower case is up to the server's locale. */
    static int ofCitext(Object value) {
        return value instanceof String text && KeyValues.isAscii(text)
                ? ofText(text.toLowerCase(Locale.ROOT))
                : UNKNOWN;
    }

    static int ofNumeric(Object value) {
        BigDecimal number = KeyValues.decimal(value);
        return number == null ? UNKNOWN : ofText(number.toPlainString());
    }

    static int ofDate(Object value) {
        LocalDate date = KeyValues.date(value);
        return date == null
                ? UNKNOWN
                : ofInteger(date.toEpochDay() - EPOCH.toLocalDate().toEpochDay());
    }

    static int ofTimestamp(Object value) {
        LocalDateTime time = KeyValues.timestamp(value);
        return time == null ? UNKNOWN : ofInstant(time.toInstant(ZoneOffset.UTC));
    }

    static int ofTimestamptz(Object value) {
        Instant time = KeyValues.instant(value);
        return time == null ? UNKNOWN : ofInstant(time);
    }

    static int ofBytea(Object value) {
        byte[] bytes = KeyValues.bytes(value);
        return bytes == null ? UNKNOWN : ofText(HexFormat.of().formatHex(bytes));
    }

    private static int ofInstant(Instant time) {
        long seconds = time.getEpochSecond() - EPOCH.toEpochSecond(ZoneOffset.UTC);
        int nanos = time.getNano();
        return nanos % NANOS_PER_MICRO == 0
                ? ofInteger(seconds * MICROS_PER_SECOND + nanos / NANOS_PER_MICRO)
                : UNKNOWN;
    }

    private static int bucket(int hash) {
        return hash & (KeyKind.BUCKETS - 1);
    }
}
