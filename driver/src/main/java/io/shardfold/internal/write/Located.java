package io.shardfold.internal.write;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.RowAddresses;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.sql.SqlText;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Where a row is: its table or partition, its place there, and the shard key that tells its node. That stays true for
 * as long as we hold the row's lock. Rows that the client reads in order to change them start with these three.
 */
record Located(String table, String place, @Nullable String key) {
    static final int WIDTH = 3;

    private static final List<String> CARRIED = List.of("shardfold_table", RowAddresses.PLAIN, "shardfold_key");

    static Located of(@Nullable String[] row) {
        return new Located(Objects.requireNonNull(row[0]), Objects.requireNonNull(row[1]), row[2]);
    }

    /** The three, for a select list over {@link #from}. */
    static String columns(WriteTarget target) {
        List<String> names = target.layers().isEmpty() ? own(target) : CARRIED;
        return SqlText.list(names, name -> target.label() + "." + name);
    }

    /** The target as an entry of FROM. Views have no system columns, so they are written out and carry them up. */
    static String from(WriteTarget target) {
        if (target.layers().isEmpty()) {
            return target.baseAsLabel();
        }
        String carried = SqlText.list(WIDTH, i -> own(target).get(i) + " AS " + CARRIED.get(i));
        String rows = "SELECT *, " + carried + " FROM " + target.baseAsLabel();
        return "(" + target.shown(rows, CARRIED) + ") " + target.label();
    }

    /** A query that locks the rows which an UPDATE or DELETE would change, and gives each with some values. */
    static Source lockingQuery(Scene scene, Write write, WriteTarget target, List<String> values) {
        Expr where = write.where();
        StringJoiner items = new StringJoiner(", ").add(columns(target));
        values.forEach(items::add);
        StringJoiner from = new StringJoiner(", ").add(from(target));
        write.joined().forEach(entry -> from.add(scene.text(entry.span())));
        return Source.canonical("%sSELECT %s FROM %s%s FOR UPDATE OF %s"
                .formatted(
                        scene.with(write),
                        items,
                        from,
                        where == null ? "" : " WHERE " + scene.text(where.span()),
                        target.label()));
    }

    /** A row that joins several others is changed once, for any one of them. */
    static List<@Nullable String[]> distinct(List<@Nullable String[]> rows) {
        Set<Located> seen = new HashSet<>();
        return rows.stream().filter(row -> seen.add(of(row))).toList();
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
                        TextRows.cast(TextRows.column(2), key));
    }

    /** A condition for this row alone, which also routes a statement to it. */
    String condition(WriteTarget target) {
        return "%1$s.tableoid = %2$s AND %1$s.ctid = %3$s AND %1$s.%4$s %5$s"
                .formatted(
                        target.label(),
                        Quote.literal(table),
                        Quote.literal(place),
                        own(target).get(2),
                        key == null ? "IS NULL" : "= " + Quote.literal(key));
    }

    private static List<String> own(WriteTarget target) {
        return List.of(
                "tableoid",
                "ctid",
                Quote.name(KeyRouter.of(target.base()).column().name()));
    }
}
