package io.shardfold.internal.write.update;

import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.planner.normalize.RowAddresses;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.KeyRouter;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Where a row is: its table or partition, its place there, and the shard key that tells its node. That stays true for
 * as long as we hold the row's lock. Rows that the client reads in order to change them start with these three.
 */
public record RowLocator(
        String table, String place, @Nullable String key) {
    public static final int WIDTH = 3;

    private static final List<String> CARRIED = List.of("shardfold_table", RowAddresses.PLAIN, "shardfold_key");

    public static RowLocator of(@Nullable String[] row) {
        return new RowLocator(Objects.requireNonNull(row[0]), Objects.requireNonNull(row[1]), row[2]);
    }

    /** The three, for a select list over {@link #from}. */
    public static String columns(BoundWrite bound) {
        List<String> names = bound.layers().isEmpty() ? own(bound) : CARRIED;
        return SqlText.list(names, name -> bound.label() + "." + name);
    }

    /** The target as an entry of FROM. Views have no system columns, so they are written out and carry them up. */
    public static String from(BoundWrite bound) {
        if (bound.layers().isEmpty()) {
            return bound.baseAsLabel();
        }
        String carried = SqlText.list(WIDTH, i -> own(bound).get(i) + " AS " + CARRIED.get(i));
        String rows = "SELECT *, " + carried + " FROM " + bound.baseAsLabel();
        return "(" + bound.shown(rows, CARRIED) + ") " + bound.label();
    }

    /** A query that locks the rows which an UPDATE or DELETE would change, and gives each with some values. */
    static Source lockingQuery(BoundWrite bound, List<String> values) {
        StringJoiner items = new StringJoiner(", ").add(columns(bound));
        values.forEach(items::add);
        return Source.canonical(query(bound, items.toString()) + " FOR UPDATE OF " + bound.label());
    }

    /** A query that locks nothing, and has a row if an UPDATE which assigns this value to the shard key would change it. */
    static Source keyChangeQuery(BoundWrite bound, String newKey) {
        String oldKey = bound.label() + "." + (bound.layers().isEmpty() ? own(bound) : CARRIED).get(WIDTH - 1);
        return Source.canonical("SELECT 1 FROM (%s) changes WHERE differs LIMIT 1"
                .formatted(query(bound, oldKey + " IS DISTINCT FROM " + newKey + " AS differs")));
    }

    private static String query(BoundWrite bound, String items) {
        Write write = bound.write();
        Expr where = write.where();
        StringJoiner from = new StringJoiner(", ").add(from(bound));
        write.joined().forEach(entry -> from.add(bound.text(entry.span())));
        return "%sSELECT %s FROM %s%s"
                .formatted(bound.with(), items, from, where == null ? "" : " WHERE " + bound.text(where.span()));
    }

    /** The condition that joins rows of {@link TextRows#unnest} to the stored rows that they locate, and on no other node. */
    static String join(Relation table, String label) {
        Column key = KeyRouter.of(table).column();
        return "%1$s.tableoid = %2$s::oid AND %1$s.ctid = %3$s::tid AND %1$s.%4$s IS NOT DISTINCT FROM %5$s"
                .formatted(
                        label,
                        TextRows.column(0),
                        TextRows.column(1),
                        Quote.name(key.name()),
                        TextRows.read(TextRows.column(2), key));
    }

    /** A condition for this row alone, which also routes a statement to it. */
    public String condition(BoundWrite bound) {
        return condition(bound.label(), bound.key());
    }

    public String condition(String label, Column shardKey) {
        return "%1$s.tableoid = %2$s AND %1$s.ctid = %3$s AND %1$s.%4$s %5$s"
                .formatted(
                        label,
                        Quote.literal(table),
                        Quote.literal(place),
                        Quote.name(shardKey.name()),
                        key == null ? "IS NULL" : "= " + Quote.literal(key));
    }

    private static List<String> own(BoundWrite bound) {
        return List.of("tableoid", "ctid", Quote.name(bound.key().name()));
    }
}
