package io.shardfold.internal.write;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.CheckOption;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Where a write's rows end up.
 *
 * @param relation the table or view that the statement names
 * @param from where the statement names it
 * @param layers the views that the write passes through, outermost first
 * @param base the table under them, or a view whose INSTEAD OF trigger or rule takes the write
 */
record WriteTarget(Relation relation, From.Table from, List<SimpleView> layers, Relation base) {

    /** Empty if the write meets a view that can neither pass it on nor take it. */
    static Optional<WriteTarget> of(ShardMap map, Relation relation, From.Table from, Relation.Event event)
            throws SQLException {
        List<SimpleView> layers = new ArrayList<>();
        Relation base = relation;
        CheckOption check = CheckOption.NONE;
        while (base.view() != null && !base.triggers().contains(event)) {
            SimpleView layer = SimpleView.of(map, base, check).orElse(null);
            if (layer == null || !layer.rowForRow() || layer.below().isEmpty()) {
                return Optional.empty();
            }
            layers.add(layer);
            check = layer.check();
            base = layer.below().get();
        }
        return Optional.of(new WriteTarget(relation, from, List.copyOf(layers), base));
    }

    boolean isShardedTable() {
        return base.key() != null;
    }

    /** Whether the base is a local or a reference table. */
    boolean isHomeTable() {
        return base.key() == null && base.view() == null;
    }

    /** A query for the rows that the relation shows of some rows of the base, with some {@code carried} columns. */
    String shown(String baseRows, List<String> carried) {
        String rows = baseRows;
        for (int depth = layers.size() - 1; depth >= 0; depth--) {
            rows = layers.get(depth).project(rows, carried) + layers.get(depth).filter();
        }
        return rows;
    }

    /** The quoted name by which the statement refers to the relation. */
    String label() {
        return Quote.name(from.label());
    }

    /** A column under that name. */
    String qualified(String column) {
        return label() + "." + Quote.name(column);
    }

    /** The base under that name, for a statement that goes past the views. */
    String baseAsLabel() {
        boolean only = layers.isEmpty()
                ? from.only()
                : layers.get(layers.size() - 1).from().only();
        return (only ? "ONLY " : "") + intoBase();
    }

    /** The same for an INSERT. An alias that is not needed would break references such as {@code public.t.c}. */
    String intoBase() {
        return base.sqlName() + (layers.isEmpty() && from.alias() == null ? "" : " AS " + label());
    }

    /** The column of the base behind one of the relation, unless a view computes it. */
    Optional<Column> baseColumn(String name) {
        return below(0, name).flatMap(base::column);
    }

    /** The column of the base that an expression is, if it is a plain reference to the relation. */
    Optional<Column> baseColumn(Expr expr) {
        if (expr instanceof Expr.Name name) {
            List<String> parts = name.parts();
            if (parts.size() == 1 || parts.get(parts.size() - 2).equals(from.label())) {
                return baseColumn(parts.get(parts.size() - 1));
            }
        }
        return Optional.empty();
    }

    /** The relation's name for a column of the base, unless a view hides it. */
    Optional<String> visibleName(Column column) {
        if (layers.isEmpty()) {
            return Optional.of(column.name());
        }
        return relation.columnNames().stream()
                .filter(name -> leadsTo(0, name, column))
                .findFirst();
    }

    /** A column of the base with the default that an INSERT gives it, which is that of the outermost view to have one. */
    Column forInsert(Column column) {
        for (int depth = 0; depth < layers.size(); depth++) {
            for (Column shown : layers.get(depth).view().columns()) {
                if (shown.defaultSql() != null && leadsTo(depth, shown.name(), column)) {
                    return new Column(
                            column.name(),
                            column.type(),
                            column.plainType(),
                            column.collation(),
                            column.notNull(),
                            shown.defaultSql(),
                            Column.Generation.NONE);
                }
            }
        }
        return column;
    }

    /** Whether one of its views has a default of its own for a column of the base. */
    boolean overridesDefault(Column column) {
        return !forInsert(column).equals(column);
    }

    private boolean leadsTo(int depth, String name, Column column) {
        return below(depth, name).filter(column.name()::equals).isPresent();
    }

    private Optional<String> below(int depth, String name) {
        Optional<String> reached = Optional.of(name);
        for (SimpleView layer : layers.subList(depth, layers.size())) {
            reached = reached.flatMap(layer::columnBelow);
        }
        return reached;
    }
}
