package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.cli.advise.Schema.Link;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Counts how the rows of a foreign key and their parents would lie under a choice of shard keys. */
interface Census {
    /** Takes every table to be empty. */
    Census NONE = (link, childKey, parentKey) -> Count.NOTHING;

    /**
     * @param rows those that refer to a parent
     * @param orphans those whose parent is missing
     * @param apart those whose parent has another shard key
     */
    record Count(long rows, long orphans, long apart) {
        static final Count NOTHING = new Count(0, 0, 0);
    }

    /** @param parentKey null if the parent is not sharded */
    Count count(Link link, Column childKey, @Nullable Column parentKey) throws SQLException;

    /** Reads every row, since one is enough to make a key cross. */
    static Census of(Connection database, Schema schema) {
        Map<String, Count> known = new HashMap<>();
        return (link, childKey, parentKey) -> {
            if (!schema.table(link.child()).readable()
                    || !schema.table(link.parent()).readable()) {
                return Count.NOTHING;
            }
            String query = query(link, childKey, parentKey);
            if (!known.containsKey(query)) {
                known.put(query, Rows.records(database, query, Count.class).get(0));
            }
            return Objects.requireNonNull(known.get(query));
        };
    }

    private static String query(Link link, Column childKey, @Nullable Column parentKey) {
        List<String> from = link.childColumns().stream()
                .map(name -> "c." + Quote.name(name))
                .toList();
        String match = IntStream.range(0, from.size())
                .mapToObj(i ->
                        from.get(i) + " = p." + Quote.name(link.parentColumns().get(i)))
                .collect(Collectors.joining(" AND "));
        String apart = parentKey == null
                ? "false"
                : "c.%s%3$s IS DISTINCT FROM p.%2$s%3$s"
                        .formatted(
                                Quote.name(childKey.name()),
                                Quote.name(parentKey.name()),
                                childKey.type().equals(parentKey.type()) ? "" : "::text");
        return """
                SELECT count(*), count(*) - count(p.ctid), count(p.ctid) FILTER (WHERE %s)
                FROM %s c LEFT JOIN %s p ON %s WHERE num_nulls(%s) = 0""".formatted(apart, link.holder(), link.parent(), match, String.join(", ", from));
    }
}
