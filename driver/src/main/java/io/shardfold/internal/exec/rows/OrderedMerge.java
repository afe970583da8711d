package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.plan.Plan;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Interleaves results that are each sorted, holding one row of each. It compares only numbers and times. */
public final class OrderedMerge implements Result.Order {
    /** For what pgjdbc cannot make a {@code java.time} value of: a leap day BC, or an offset of over 18 hours. */
    private static final Pattern TIME =
            Pattern.compile("(?<year>\\d+)-(?<month>\\d+)-(?<day>\\d+)(?: (?<time>[\\d:.]+))?"
                    + "(?:(?<sign>[+-])(?<hours>\\d+)(?::(?<minutes>\\d+))?(?::(?<seconds>\\d+))?)?(?<bc> BC)?");

    private final List<ResultSet> parts;
    private final List<Plan.MergeKey> keys;
    private final PriorityQueue<Head> waiting = new PriorityQueue<>(this::compare);
    private long rowsLeft;
    private boolean started;
    private @Nullable Head current;

    /** A part and the keys of the row that it is on, each as a number that sorts the same way. */
    private static final class Head {
        private final ResultSet rows;
        private final int part;
        private final long[] values;
        private final boolean[] nulls;

        Head(ResultSet rows, int part, int keys) {
            this.rows = rows;
            this.part = part;
            this.values = new long[keys];
            this.nulls = new boolean[keys];
        }
    }

    public OrderedMerge(List<ResultSet> parts, Plan.Merge how) {
        this.parts = parts;
        this.keys = how.keys();
        this.rowsLeft = how.limit();
    }

    @Override
    public @Nullable ResultSet next() throws SQLException {
        if (rowsLeft == 0) {
            return null;
        }
        rowsLeft--;
        if (!started) {
            started = true;
            for (int i = 0; i < parts.size(); i++) {
                advance(new Head(parts.get(i), i, keys.size()));
            }
        } else if (current != null) {
            advance(current);
        }
        current = waiting.poll();
        return current == null ? null : current.rows;
    }

    @Override
    public boolean hasNext() throws SQLException {
        if (rowsLeft == 0) {
            return false;
        }
        if (!started) {
            return new Result(parts, -1, null).cursor().hasNext();
        }
        return !waiting.isEmpty() || (current != null && !current.rows.isLast());
    }

    private void advance(Head head) throws SQLException {
        if (head.rows.next()) {
            for (int i = 0; i < keys.size(); i++) {
                head.values[i] = value(head.rows, keys.get(i));
                head.nulls[i] = head.rows.wasNull();
            }
            waiting.add(head);
        }
    }

    private static long value(ResultSet row, Plan.MergeKey key) throws SQLException {
        try {
            return usualValue(row, key);
        } catch (DateTimeException e) {
            Matcher time = TIME.matcher(String.valueOf(row.getString(key.column())));
            if (!time.matches()) {
                throw e;
            }
            return valueOf(time);
        }
    }

    private static long valueOf(Matcher time) {
        int year = number(time, "year");
        LocalDate day =
                LocalDate.of(time.group("bc") == null ? year : 1 - year, number(time, "month"), number(time, "day"));
        if (time.group("time") == null) {
            return day.toEpochDay();
        }
        int offset = number(time, "hours") * 3600 + number(time, "minutes") * 60 + number(time, "seconds");
        return micros(day.atTime(LocalTime.parse(time.group("time")))
                .toInstant(ZoneOffset.UTC)
                .plusSeconds("-".equals(time.group("sign")) ? offset : -offset));
    }

    private static int number(Matcher time, String field) {
        return Integer.parseInt(Objects.requireNonNullElse(time.group(field), "0"));
    }

    private static long usualValue(ResultSet row, Plan.MergeKey key) throws SQLException {
        int column = key.column();
        return switch (key.type()) {
            case INTEGER -> row.getLong(column);
            case FLOAT -> sortable(row.getDouble(column));
            case DATE ->
                Optional.ofNullable(row.getObject(column, LocalDate.class))
                        .map(LocalDate::toEpochDay)
                        .orElse(0L);
            case TIMESTAMP ->
                Optional.ofNullable(row.getObject(column, LocalDateTime.class))
                        .map(time -> micros(time.toInstant(ZoneOffset.UTC)))
                        .orElse(0L);
            case TIMESTAMPTZ ->
                Optional.ofNullable(row.getObject(column, OffsetDateTime.class))
                        .map(time -> micros(time.toInstant()))
                        .orElse(0L);
        };
    }

    /** As in PostgreSQL, the two zeros are equal and NaN is the greatest. */
    private static long sortable(double value) {
        long bits = Double.doubleToLongBits(value + 0.0);
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }

    /** Counted from 2000, as PostgreSQL does, so that all its times fit and only the infinities do not. */
    private static long micros(Instant time) {
        long seconds = time.getEpochSecond() - 946_684_800L;
        if (Math.abs(seconds) >= Long.MAX_VALUE / 1_000_000) {
            return seconds < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
        return seconds * 1_000_000 + time.getNano() / 1000;
    }

    private int compare(Head left, Head right) {
        for (int i = 0; i < keys.size(); i++) {
            Plan.MergeKey key = keys.get(i);
            if (left.nulls[i] != right.nulls[i]) {
                return left.nulls[i] == key.nullsFirst() ? -1 : 1;
            }
            int order = Long.compare(left.values[i], right.values[i]);
            if (order != 0) {
                return key.descending() ? -order : order;
            }
        }
        return Integer.compare(left.part, right.part);
    }
}
