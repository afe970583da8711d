package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.sql.tree.Expr;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A column of one {@link Range}, or one that USING merges. Two references to a table have different ones. */
public final class Var {
    private final Block block;
    private final @Nullable Range range;
    private final String name;
    private final @Nullable KeyKind kind;
    private final @Nullable Column column;

    /** For a merged column, the sides that PostgreSQL takes it for if they have its type. */
    List<Var> sides = List.of();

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

    /** Its type, if it is a table's column, or a subquery gives one of those or a cast. */
    public @Nullable String type() {
        if (column != null) {
            return column.type();
        }
        Block body = range == null ? null : range.body();
        return range == null || body == null ? null : typeOf(body, range.vars().indexOf(this));
    }

    private static @Nullable String typeOf(Block query, int position) {
        if (position < 0 || position >= query.outputs().size()) {
            return null;
        }
        if (!query.branches().isEmpty()) {
            Set<@Nullable String> types = new HashSet<>();
            query.branches().forEach(branch -> types.add(typeOf(branch, position)));
            return types.size() == 1 ? types.iterator().next() : null;
        }
        Output output = query.outputs().get(position);
        if (output.expr() instanceof Expr.Cast cast) {
            return cast.type();
        }
        Var passed = output.var();
        return passed == null ? null : passed.type();
    }

    /** Whether it is that column, or USING has merged it from that one and it may have kept its type. */
    public boolean mayBe(Var other) {
        return equals(other)
                || (range != null && range.equals(other.range) && name.equals(other.name))
                || sides.stream().anyMatch(side -> side.mayBe(other));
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
