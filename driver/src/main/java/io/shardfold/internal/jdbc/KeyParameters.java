package io.shardfold.internal.jdbc;

import io.shardfold.internal.metadata.KeyKind;
import java.sql.Date;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Calendar;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGobject;

/** What a shard key is compared with, or set to, when pgjdbc converts the parameter. Null means that it is not certain. */
final class KeyParameters {
    /** Older dates are Julian in {@code java.sql}, and the far ends of the range stand for infinity. */
    private static final int FIRST_YEAR = 1600;

    private static final int LAST_YEAR = 9999;
    private static final int HALF_A_MICROSECOND = 500;

    private KeyParameters() {}

    /** For {@code setObject} with a type. */
    static @Nullable Object as(KeyKind kind, Object value, int sqlType) {
        if (sqlType == Types.CHAR) {
            return kind == KeyKind.CHAR && value instanceof String ? value : null;
        }
        boolean ownType =
                switch (sqlType) {
                    case Types.DATE -> value instanceof Date || value instanceof LocalDate;
                    case Types.TIMESTAMP -> value instanceof Timestamp || value instanceof LocalDateTime;
                    case Types.TIMESTAMP_WITH_TIMEZONE -> value instanceof OffsetDateTime;
                    case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> value instanceof byte[];
                    case Types.OTHER -> value instanceof PGobject;
                    default -> false;
                };
        return ownType ? as(kind, value, null) : null;
    }

    /** For the setter of the value's own class. {@code zone} is the calendar that was passed to it. */
    static @Nullable Object as(KeyKind kind, Object value, @Nullable Calendar zone) {
        return switch (kind) {
            case BYTEA -> value instanceof byte[] ? value : null;
            case ENUM -> value instanceof PGobject object ? object.getValue() : null;
            case CITEXT ->
                value instanceof PGobject object && "citext".equals(object.getType()) ? object.getValue() : null;
            case DATE -> date(value, zone);
            case TIMESTAMP -> timestamp(value, zone);
            case TIMESTAMPTZ -> instant(value, zone);
            default -> null;
        };
    }

    private static @Nullable LocalDate date(Object value, @Nullable Calendar zone) {
        LocalDate date = value instanceof LocalDate given ? given : null;
        if (value instanceof Date given) {
            date = inZone(Instant.ofEpochMilli(given.getTime()), zone).toLocalDate();
        }
        return date != null && isOrdinary(date.getYear()) ? date : null;
    }

    /** A {@code Timestamp} is sent without a type, as the time in its zone and that zone's offset. */
    private static @Nullable LocalDateTime timestamp(Object value, @Nullable Calendar zone) {
        if (value instanceof LocalDateTime time) {
            OffsetDateTime sent = rounded(time.atOffset(ZoneOffset.UTC));
            // Some versions of pgjdbc move a time that the JVM's zone skips.
            boolean skipped =
                    ZoneId.systemDefault().getRules().getValidOffsets(time).isEmpty();
            return sent == null || skipped ? null : sent.toLocalDateTime();
        }
        OffsetDateTime sent =
                value.getClass() == Timestamp.class ? rounded(inZone(((Timestamp) value).toInstant(), zone)) : null;
        return sent == null ? null : inZone(sent.toInstant(), zone).toLocalDateTime();
    }

    private static @Nullable Instant instant(Object value, @Nullable Calendar zone) {
        OffsetDateTime sent = value instanceof OffsetDateTime time ? rounded(time) : null;
        if (value.getClass() == Timestamp.class) {
            sent = rounded(inZone(((Timestamp) value).toInstant(), zone));
        }
        return sent == null ? null : sent.toInstant();
    }

    /** By {@link TimeZone}, as pgjdbc does: for old dates its offsets are not those of {@link ZoneId}. */
    private static OffsetDateTime inZone(Instant time, @Nullable Calendar zone) {
        int millis = (zone == null ? TimeZone.getDefault() : zone.getTimeZone()).getOffset(time.toEpochMilli());
        return time.atOffset(ZoneOffset.ofTotalSeconds(millis / 1000));
    }

    /** To microseconds. Which way a tie goes depends on who rounds. */
    private static @Nullable OffsetDateTime rounded(OffsetDateTime time) {
        return isOrdinary(time.getYear()) && time.getNano() % (2 * HALF_A_MICROSECOND) != HALF_A_MICROSECOND
                ? time.plusNanos(HALF_A_MICROSECOND).truncatedTo(ChronoUnit.MICROS)
                : null;
    }

    private static boolean isOrdinary(int year) {
        return year >= FIRST_YEAR && year <= LAST_YEAR;
    }
}
