package io.shardfold.internal.plan.bind;

import io.shardfold.internal.sql.tree.Expr;
import org.jspecify.annotations.Nullable;

/**
 * A key of GROUP BY, ORDER BY or DISTINCT ON.
 *
 * @param written the key as the text has it
 * @param output the index of the output that it names or numbers, or -1
 * @param expr what it computes; null if a star or a set operation gave that output
 * @param var the column that it is, if it is one
 */
public record Term(
        Expr written,
        int output,
        @Nullable Expr expr,
        @Nullable Var var) {}
