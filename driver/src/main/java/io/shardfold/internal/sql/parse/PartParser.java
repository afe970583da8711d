package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses one part of the grammar, and turns to the other parts through {@link #parser}. */
abstract class PartParser {
    final Parser parser;
    final TokenCursor in;

    PartParser(Parser parser) {
        this.parser = parser;
        this.in = parser.in;
    }

    final Expr expr() throws SQLException {
        return parser.expressions.tighterThan(Precedence.NONE);
    }

    /** The expression after a keyword, if that comes next. */
    final @Nullable Expr exprAfter(String keyword) throws SQLException {
        return in.accept(keyword) ? expr() : null;
    }

    /** Reads {@code (a, b)}. */
    final List<Expr> parenthesizedExprs() throws SQLException {
        return in.parenthesizedList(this::expr);
    }

    /** An operation from an earlier offset to the last token read. */
    final Expr.Operation operation(int start, String operator, List<Expr> operands) {
        return new Expr.Operation(in.spanFrom(start), operator, List.copyOf(operands));
    }

    final Expr.Operation operation(int start, String operator, Expr... operands) {
        return operation(start, operator, List.of(operands));
    }
}
