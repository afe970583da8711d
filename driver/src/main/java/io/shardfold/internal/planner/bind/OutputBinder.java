package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Binds a select list or a RETURNING clause. */
final class OutputBinder {
    /** Stands for a name that only PostgreSQL can tell. No identifier is empty. */
    static final String DOUBTFUL = "";

    private final Block block;
    private final Scope scope;

    OutputBinder(Block block, Scope scope) {
        this.block = block;
        this.scope = scope;
    }

    void add(Query.Item item, ExprBinder exprs) throws SQLException {
        Expr expr = item.expr();
        if (expr instanceof Expr.Star star) {
            expand(star);
            return;
        }
        exprs.bind(expr);
        if (Exprs.is(expr, ".*")) {
            block.open = true;
            return;
        }
        Range stage = block.stage();
        Var staged = block.stagedColumnIn(expr);
        Var var = stage != null && staged != null && staged.equals(stage.key()) ? staged : block.var(expr);
        KeyKind kind = var != null ? var.kind() : expr instanceof Expr.Cast cast ? kindOf(cast) : null;
        String name = item.alias() == null && ColumnNames.isDoubtful(expr) ? DOUBTFUL : ColumnNames.of(item);
        add(new Output(name, expr, var, kind, null));
    }

    /** A cast to text keeps its operand's collation, so that must be known to be the default one. */
    private @Nullable KeyKind kindOf(Expr.Cast cast) {
        Var operand = block.var(cast.operand());
        if (operand != null && operand.kind() == KeyKind.TEXT) {
            return KeyTypes.ofValues(cast.type());
        }
        KeyKind kind = KeyTypes.of(cast.type());
        boolean constant = cast.operand() instanceof Expr.Literal || cast.operand() instanceof Expr.Placeholder;
        return kind != null && (constant || !kind.isCollatable()) ? kind : null;
    }

    private void expand(Expr.Star star) {
        if (star.qualifier().isEmpty()) {
            scope.entries().stream().filter(Scope.Entry::bare).forEach(this::expand);
            return;
        }
        Scope.Found found = scope.labelled(star.qualifier(), star);
        if (found != null) {
            expand(found.entry());
            if (!found.block().equals(block)) {
                block.dependOn(found.block());
                found.block().uses.add(new Block.Use(star, null));
            }
        }
    }

    private void expand(Scope.Entry entry) {
        entry.ranges().forEach(range -> range.selected = true);
        block.open |= entry.isOpen();
        for (Scope.Field field : entry.fields()) {
            add(new Output(field.name(), null, field.var(), field.var().kind(), sql(field)));
        }
    }

    /** After a run of columns of unknown length, no position is known. */
    private void add(Output output) {
        if (!block.open) {
            block.outputs.add(output);
        }
    }

    private @Nullable String sql(Scope.Field field) {
        if (field.name().equals(DOUBTFUL)) {
            return null;
        }
        for (Scope.Entry entry : scope.entries()) {
            String label = entry.label();
            if (label != null
                    && !label.isEmpty()
                    && named(Stream.of(entry), field.name()).equals(List.of(field))) {
                return Quote.name(label, field.name());
            }
        }
        boolean unique = named(scope.entries().stream().filter(Scope.Entry::bare), field.name())
                .equals(List.of(field));
        return unique ? Quote.name(field.name()) : null;
    }

    private static List<Scope.Field> named(Stream<Scope.Entry> entries, String name) {
        return entries.flatMap(entry -> entry.fields().stream())
                .filter(field -> field.name().equals(name))
                .toList();
    }
}
