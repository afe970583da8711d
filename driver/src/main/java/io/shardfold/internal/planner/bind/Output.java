package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.sql.tree.Expr;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A column that a block returns.
 *
 * @param expr its expression, unless a star or a set operation gave it
 * @param var the column that it passes on unchanged, if any
 * @param sql how its block can name a column that a star gave, if it can without ambiguity
 */
public record Output(
        String name,
        @Nullable Expr expr,
        @Nullable Var var,
        @Nullable KeyKind kind,
        @Nullable String sql) {
    /** The columns that these outputs pass on. */
    public static List<Var> columns(List<Output> outputs) {
        return outputs.stream().map(Output::var).filter(Objects::nonNull).toList();
    }
}
