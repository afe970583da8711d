package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.effects.foreignkeys.CrossingKey.Side;
import io.shardfold.internal.metadata.ForeignKey.Action;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.SqlText;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The statements with which the two ends of a key answer a {@link KeyRequest}. Their {@code $1} holds the events' messages,
 * each an array of a kind, a value and its replacement. They name everything in full, as an action runs under the
 * session's search path.
 */
record KeySql(CrossingKey key, List<ColumnPair> pairs, boolean childIsPartitioned, boolean parentIsPartitioned) {
    private static final String EVENTS = "pg_catalog.unnest($1) WITH ORDINALITY e (message, n)";

    /** By the name of the request. A child's end also has the query for the references of all its rows. */
    Map<String, String> statements(Side side) {
        Map<String, String> all = new TreeMap<>();
        if (side == Side.PARENT) {
            all.put(KeyRequest.LOCK.name(), found(Side.PARENT, " FOR KEY SHARE OF t"));
            return all;
        }
        all.put(KeyRequest.SEARCH.name(), found(Side.CHILD, " FOR KEY SHARE OF t"));
        all.put(KeyRequest.SEARCH_LATEST.name(), found(Side.CHILD, ""));
        all.put(
                KeyRequest.MIXED.name(),
                "SELECT ARRAY(SELECT n FROM %s WHERE EXISTS (SELECT FROM %s t WHERE %s))"
                        .formatted(EVENTS, rows(Side.CHILD), isMixed("t")));
        if (key.definition().onDelete().changesRows()) {
            all.put(KeyRequest.DELETED.name(), action(key.definition().onDelete(), true));
        }
        if (key.definition().onUpdate().changesRows()) {
            all.put(KeyRequest.UPDATED.name(), action(key.definition().onUpdate(), false));
        }
        all.put("EXISTING", new CaptureSql(this).existingReferences());
        return all;
    }

    /** A table as a foreign key reads it: with its partitions, but not the tables that inherit from it. */
    String rows(Side side) {
        return (isPartitioned(side) ? "" : "ONLY ") + key.table(side).sqlName();
    }

    boolean isPartitioned(Side side) {
        return side == Side.CHILD ? childIsPartitioned : parentIsPartitioned;
    }

    /** The key's columns in a row of one side, each put into a template. */
    String columns(Side side, String row, String template) {
        return key.columns(side).stream()
                .map(name -> template.formatted(row + "." + Quote.name(name)))
                .collect(Collectors.joining(", "));
    }

    String isMixed(String row) {
        return "num_nulls(%1$s) > 0 AND num_nonnulls(%1$s) > 0".formatted(columns(Side.CHILD, row, "%s"));
    }

    /** The condition that the row {@code t} of one side goes with some values of the other. */
    String matches(Side side, IntFunction<String> other) {
        return IntStream.range(0, pairs.size())
                .mapToObj(i -> {
                    ColumnPair pair = pairs.get(i);
                    String own = "t." + Quote.name(pair.at(side).name());
                    return side == Side.PARENT ? pair.equal(own, other.apply(i)) : pair.equal(other.apply(i), own);
                })
                .collect(Collectors.joining(" AND "));
    }

    private String found(Side side, String locking) {
        return "SELECT ARRAY(SELECT DISTINCT n FROM (SELECT e.n FROM %s, %s t WHERE %s%s) found)"
                .formatted(EVENTS, rows(side), matchesEvent(side), locking);
    }

    private String action(Action action, boolean onDelete) {
        List<String> assigned = key.key().assigns(onDelete);
        if (assigned.isEmpty()) {
            return "DELETE FROM %s t USING %s WHERE %s".formatted(rows(Side.CHILD), EVENTS, matchesEvent(Side.CHILD));
        }
        IntFunction<String> value = i -> switch (action) {
            case CASCADE -> field(pairs.size() + i, pairs.get(i).parent().type());
            case SET_NULL -> "NULL";
            default -> "DEFAULT";
        };
        return "UPDATE %s t SET %s FROM %s WHERE %s"
                .formatted(
                        rows(Side.CHILD),
                        SqlText.list(assigned.size(), i -> Quote.name(assigned.get(i)) + " = " + value.apply(i)),
                        EVENTS,
                        matchesEvent(Side.CHILD));
    }

    /**
     * Each side compares its rows with a value of the other side's type. An event can also return to the side that it came
     * from, to see whether a child is still there or a parent is back, and the two types may differ in range.
     */
    private String matchesEvent(Side side) {
        return matches(side, i -> field(i, pairs.get(i).valueType(side)));
    }

    private static String field(int position, String type) {
        return SqlText.read("(e.message::pg_catalog.text[])[%d]".formatted(position + 2), type);
    }
}
