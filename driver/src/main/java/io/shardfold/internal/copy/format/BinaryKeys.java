package io.shardfold.internal.copy.format;

import io.shardfold.internal.metadata.KeyKind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Spells a shard key that comes in PostgreSQL's binary format as text that the type reads as the same value. */
final class BinaryKeys {
    private static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);
    private static final DateTimeFormatter TIME_OF_DAY = DateTimeFormatter.ofPattern(" HH:mm:ss.SSSSSS", Locale.ROOT);

    private static final int UUID_BYTES = 16;
    private static final int NUMERIC_HEADER_BYTES = 8;
    private static final BigInteger NUMERIC_BASE = BigInteger.valueOf(10_000);
    private static final int DIGITS_OF_BASE = 4;

    private BinaryKeys() {}

    /** Null if the field is malformed, which a node will report. */
    static @Nullable String text(KeyKind kind, ByteBuffer field) {
        int length = field.remaining();
        return switch (kind) {
            case TEXT, CHAR, CITEXT, ENUM -> new String(bytes(field), StandardCharsets.UTF_8);
            case UUID -> length == UUID_BYTES ? HexFormat.of().formatHex(bytes(field)) : null;
            case BYTEA -> "\\x" + HexFormat.of().formatHex(bytes(field));
            case INTEGER -> length > 0 && length <= Long.BYTES ? new BigInteger(bytes(field)).toString() : null;
            case NUMERIC -> length >= NUMERIC_HEADER_BYTES ? numeric(field) : null;
            case DATE -> length == Integer.BYTES ? date(field.getInt()) : null;
            case TIMESTAMP, TIMESTAMPTZ -> length == Long.BYTES ? timestamp(field.getLong()) : null;
        };
    }

    private static byte[] bytes(ByteBuffer field) {
        byte[] bytes = new byte[field.remaining()];
        field.get(bytes);
        return bytes;
    }

    /** A count of digits in base 10,000, the weight of the first, a sign, the scale, and then the digits. */
    private static @Nullable String numeric(ByteBuffer field) {
        int digits = Short.toUnsignedInt(field.getShort());
        int weight = field.getShort();
        int sign = Short.toUnsignedInt(field.getShort());
        int scale = Short.toUnsignedInt(field.getShort());
        if (field.remaining() != digits * Short.BYTES) {
            return null;
        }
        BigInteger unscaled = BigInteger.ZERO;
        while (field.hasRemaining()) {
            unscaled = unscaled.multiply(NUMERIC_BASE).add(BigInteger.valueOf(field.getShort()));
        }
        BigDecimal size =
                new BigDecimal(unscaled, (digits - 1 - weight) * DIGITS_OF_BASE).setScale(scale, RoundingMode.DOWN);
        return switch (sign) {
            case 0x0000 -> size.toPlainString();
            case 0x4000 -> size.negate().toPlainString();
            case 0xC000 -> "NaN";
            case 0xD000 -> "Infinity";
            case 0xF000 -> "-Infinity";
            default -> null;
        };
    }

    private static String date(int days) {
        if (days == Integer.MAX_VALUE || days == Integer.MIN_VALUE) {
            return days > 0 ? "infinity" : "-infinity";
        }
        return written(EPOCH.toLocalDate().plusDays(days), "");
    }

    private static String timestamp(long micros) {
        if (micros == Long.MAX_VALUE || micros == Long.MIN_VALUE) {
            return micros > 0 ? "infinity" : "-infinity";
        }
        LocalDateTime time = EPOCH.plus(micros, ChronoUnit.MICROS);
        return written(time.toLocalDate(), TIME_OF_DAY.format(time) + "+00");
    }

    private static String written(LocalDate date, String time) {
        int year = date.getYear();
        return String.format(
                Locale.ROOT,
                "%04d-%02d-%02d%s%s",
                year > 0 ? year : 1 - year,
                date.getMonthValue(),
                date.getDayOfMonth(),
                time,
                year > 0 ? "" : " BC");
    }
}
