package io.shardfold.internal.plan.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.sql.Expr;
import org.jspecify.annotations.Nullable;

/** A column of one {@link Range}, or one that USING merges. Two references to a table have different ones. */
public final class Var {
    private final Block block;
    private final @Nullable Range range;
    private final String name;
    private final @Nullable KeyKind kind;
    private final @Nullable Column column;

    Var(Block block, @Nullable Range range, String name, @Nullable KeyKind kind, @Nullable Column column) {
        this.block = block;
        this.range = range;
        this.name = name;
        this.kind = kind;
        this.column = column;
    }

    public Block block() {
        return block;
    }

    /** Null for a merged column, and where the binder cannot tell which range has the name. */
    public @Nullable Range range() {
        return range;
    }

    public String name() {
        return name;
    }

    /** Set only if values that {@code =} finds equal are sure to hash alike as keys of this kind. */
    public @Nullable KeyKind kind() {
        return kind;
    }

    /** The table's column, if the range is a table. */
    public @Nullable Column column() {
        return column;
    }

    /** Its type, if it is a table's column or a subquery passes one on. */
    public @Nullable String type() {
        if (column != null) {
            return column.type();
        }
        Var source = source();
        return source == null ? null : source.type();
    }

    /** The column inside its subquery that it is, if the subquery passes one on as it stands. */
    public @Nullable Var source() {
        Block body = range == null ? null : range.body();
        int position = range == null ? -1 : range.vars().indexOf(this);
        if (body == null || position < 0 || position >= body.outputs().size()) {
            return null;
        }
        Output output = body.outputs().get(position);
        return output.expr() instanceof Expr.Cast ? null : output.var();
    }

    @Override
    public String toString() {
        return range == null ? name : range.label() + "." + name;
    }
}
