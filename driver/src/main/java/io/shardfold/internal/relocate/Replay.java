package io.shardfold.internal.relocate;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.RawRows;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies logged changes to one server's copies of the tables. It is sent all changes, and takes those of its own buckets.
 *
 * <p>All tables change in one statement, so foreign keys see only the result. A changed row is deleted and inserted, so that
 * rows can swap unique values; but one that others may refer to is updated, or their keys' actions would fire.
 */
final class Replay {
    static final List<String> COLUMNS = List.of("number", "delta", "content");

    /** The columns of a unique index that tells all rows apart, those that no UPDATE may set, and whether a key refers to it. */
    private static final String FACTS = """
            SELECT coalesce((
                    SELECT array_agg(attname::text) FROM pg_index i
                    JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
                    WHERE indrelid = id AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
                    GROUP BY indexrelid, indisprimary HAVING bool_and(attnotnull) ORDER BY NOT indisprimary LIMIT 1), '{}'),
                ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = id AND attidentity = 'a' AND NOT attisdropped),
                EXISTS (SELECT FROM pg_constraint WHERE confrelid = id AND contype = 'f')
            FROM unnest(?::text[]::regclass[]) WITH ORDINALITY t (id, number) ORDER BY number""";

    private static final String CHANGED_ROWS = """
            SELECT sum(pg_stat_get_xact_tuples_updated(id) + pg_stat_get_xact_tuples_deleted(id))
            FROM unnest(?::text[]::regclass[]) id""";

    /** {@code n} is how many rows {@code r} come or go. Two that are {@code paired} are a row before and after an UPDATE. */
    private static final String CHANGES = """
            SELECT n, r, %s AS paired
            FROM (SELECT sum(delta)::int8 AS n, CAST(content AS %s) AS r FROM %s WHERE number = %d
                  GROUP BY content HAVING sum(delta) <> 0 OFFSET 0) c
            WHERE %s""";

    /** Without a key, any {@code -n} rows with the same values will do. Their buckets spare most rows the comparison. */
    private static final String DELETE_EQUAL = """
            DELETE FROM ONLY %1$s WHERE ctid = ANY (ARRAY(
                SELECT place FROM (
                    SELECT t.place, c.n, row_number() OVER (PARTITION BY t.content) AS rank
                    FROM (SELECT ctid, concat(ROW(%2$s)) COLLATE "C" FROM ONLY %1$s
                          WHERE %3$s = ANY (ARRAY(SELECT %4$s FROM %5$s c WHERE c.n < 0)) OFFSET 0) t (place, content)
                    JOIN %5$s c ON c.n < 0 AND t.content = concat(ROW(%6$s))) equal
                WHERE rank <= -n))""";

    private record Facts(List<String> key, List<String> fixed, boolean referredTo) {}

    private final Connection server;
    private final List<MovableTable> tables;
    private final String inbox;
    private final @Nullable String buckets;
    private final List<Facts> facts;

    /**
     * @param inbox the table that receives the changes, while there are some
     * @param buckets those that the server owns, as the text of an {@code int4multirange}, or null if it takes all rows
     */
    Replay(Connection server, List<MovableTable> tables, String inbox, @Nullable String buckets) throws SQLException {
        this.server = server;
        this.tables = tables;
        this.inbox = inbox;
        this.buckets = buckets;
        this.facts = Rows.records(server, FACTS, Facts.class, (Object) MovableTable.names(tables));
    }

    /** The tables whose rows can be told apart only by all their values. */
    List<MovableTable> keyless() {
        return IntStream.range(0, tables.size())
                .filter(i -> facts.get(i).key().isEmpty())
                .mapToObj(tables::get)
                .toList();
    }

    void openInbox() throws SQLException {
        Rows.runAll(
                server,
                List.of("CREATE UNLOGGED TABLE %s (number int, delta int8, content text COLLATE \"C\")"
                        .formatted(inbox)));
    }

    /** Applies what the inbox holds, and drops it. */
    void apply() throws SQLException {
        Rows.runAll(server, List.of("ANALYZE " + inbox + " (number, delta)"));
        List<Integer> changed = Rows.query(server, "SELECT DISTINCT number - 1 FROM " + inbox, row -> row.getInt(1));
        if (!changed.isEmpty()) {
            RawRows.loading(server, tables, () -> run(changed));
        }
        Rows.runAll(server, List.of("DROP TABLE " + inbox));
    }

    /**
     * A foreign key's action can still fire: where a value that is referred to has passed to another row, or a row has left
     * for another node without its children. That would be silent, so we count the rows that change.
     */
    private void run(List<Integer> changed) throws SQLException {
        long before = changedRows();
        // The triggers of claims stand aside for rows that move. Here the claims must follow.
        Rows.run(server, "SET LOCAL shardfold.moving = off");
        List<@Nullable String> counts = SchemaSql.row(server, statement(changed));
        String due = counts.get(2);
        if (!String.valueOf(changedRows() - before).equals(due)
                || !String.valueOf(due).equals(counts.get(0))) {
            throw Errors.server(
                    "23503", "changes to rows that refer to each other could not be repeated on their copies");
        }
    }

    private long changedRows() throws SQLException {
        return Rows.one(server, CHANGED_ROWS, row -> row.getLong(1), (Object) MovableTable.names(tables));
    }

    /** It gives the rows deleted or updated, those inserted, and how many the first should be. They run in that order. */
    private String statement(List<Integer> changed) {
        StringJoiner with = new StringJoiner(",\n", "WITH ", "\n");
        List<String> deletes = new ArrayList<>();
        List<String> updates = new ArrayList<>();
        List<String> inserts = new ArrayList<>();
        List<String> due = new ArrayList<>();
        for (int i : changed) {
            MovableTable table = tables.get(i);
            Facts known = facts.get(i);
            String changes = "changes" + i;
            with.add("%s AS MATERIALIZED (%s)".formatted(changes, changes(table, known, i)));
            deletes.add(counted(with, "deleted" + i, delete(table, known, changes)));
            if (isUpdated(table, known)) {
                updates.add(counted(with, "updated" + i, update(table, known, changes)));
            }
            inserts.add(counted(with, "inserted" + i, insert(table, changes)));
            due.add("(SELECT coalesce(-sum(n), 0) FROM %s WHERE n < 0)".formatted(changes));
        }
        deletes.addAll(updates);
        return with
                + Stream.of(deletes, inserts, due)
                        .map(terms -> String.join(" + ", terms))
                        .collect(Collectors.joining(", ", "SELECT ", ""));
    }

    private static String counted(StringJoiner with, String name, String write) {
        with.add("%s AS (%s RETURNING 1)".formatted(name, write));
        return "(SELECT count(*) FROM %s)".formatted(name);
    }

    private static boolean isUpdated(MovableTable table, Facts facts) {
        return facts.referredTo() && !facts.key().isEmpty() && !facts.fixed().containsAll(table.columns());
    }

    private String changes(MovableTable table, Facts known, int index) {
        List<String> same =
                Stream.concat(known.key().stream(), known.fixed().stream()).toList();
        String paired = isUpdated(table, known)
                ? "count(*) OVER (PARTITION BY %s) = 2".formatted(each(same, "(c.r).%s", ", "))
                : "false";
        String mine = buckets == null
                ? "true"
                : "%s <@ %s::int4multirange".formatted(bucketOfChange(table), Quote.literal(buckets));
        return CHANGES.formatted(paired, table.name(), inbox, index + 1, mine);
    }

    private static String delete(MovableTable table, Facts facts, String changes) {
        if (facts.key().isEmpty()) {
            return DELETE_EQUAL.formatted(
                    table.name(),
                    table.exactValues(""),
                    table.bucketSql(),
                    bucketOfChange(table),
                    changes,
                    table.exactValues("(c.r)."));
        }
        return "DELETE FROM ONLY %s t USING %s c WHERE c.n < 0 AND NOT c.paired AND %s"
                .formatted(table.name(), changes, sameKey(facts));
    }

    private static String update(MovableTable table, Facts facts, String changes) {
        List<String> assigned = table.columns().stream()
                .filter(column -> !facts.fixed().contains(column))
                .toList();
        return "UPDATE ONLY %s t SET %s FROM %s c WHERE c.n > 0 AND c.paired AND %s"
                .formatted(table.name(), each(assigned, "%1$s = (c.r).%1$s", ", "), changes, sameKey(facts));
    }

    private static String insert(MovableTable table, String changes) {
        return "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s c, generate_series(1, c.n) WHERE NOT c.paired"
                .formatted(
                        table.name(), Quote.names(table.columns()), each(table.columns(), "(c.r).%s", ", "), changes);
    }

    private static String sameKey(Facts facts) {
        return each(facts.key(), "t.%1$s = (c.r).%1$s", " AND ");
    }

    private static String bucketOfChange(MovableTable table) {
        return "(SELECT %s FROM (SELECT (c.r).*) fields)".formatted(table.bucketSql());
    }

    private static String each(List<String> columns, String form, String separator) {
        return columns.stream().map(Quote::name).map(form::formatted).collect(Collectors.joining(separator));
    }
}
