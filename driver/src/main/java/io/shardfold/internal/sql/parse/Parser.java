package io.shardfold.internal.sql.parse;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.threads.DeepStack;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;

/**
 * Parses queries, writes and expressions by recursive descent, in linear time.
 *
 * <p>It reads all that PostgreSQL 14 to 18 accept, and reads it the same way. It does not reject all that they reject:
 * a server sees every statement, and has the last word. Each part of the grammar is a {@link PartParser}.
 */
public final class Parser {
    /** How deeply expressions, queries and FROM entries may nest, each counting as one level. A pair of parentheses may hold several. */
    private static final int MAX_NESTING = 5000;

    /** The height of the tallest tree. Each join of a chain adds one level to it, and each set operation two. */
    static final int MAX_HEIGHT = 10_000;

    final TokenCursor in;
    final ExpressionParser expressions;
    final OperandParser operands;
    final CallParser calls;
    final QueryParser queries;
    final ClauseParser clauses;
    final FromParser from;
    final WriteParser writes;
    private int nesting;

    private Parser(TokenCursor in) {
        this.in = in;
        expressions = new ExpressionParser(this);
        operands = new OperandParser(this);
        calls = new CallParser(this);
        queries = new QueryParser(this);
        clauses = new ClauseParser(this);
        from = new FromParser(this);
        writes = new WriteParser(this);
    }

    /** Parses all that is left of the tokens as one query or write. */
    public static Tree statement(TokenCursor in) throws SQLException {
        Tree tree = withinLimits(in, parser -> parser.queries.tree());
        if (!in.atEnd()) {
            throw in.syntaxError();
        }
        return tree;
    }

    /** Parses one expression and leaves the cursor after it. */
    public static Expr expression(TokenCursor in) throws SQLException {
        return withinLimits(in, parser -> parser.expressions.expr());
    }

    /** Parses a row of VALUES that is known to be within the limits. */
    static Expr.Operation row(TokenCursor in) throws SQLException {
        return new Parser(in).queries.row();
    }

    private interface Rule<T> {
        T read(Parser parser) throws SQLException;
    }

    private static <T> T withinLimits(TokenCursor in, Rule<T> rule) throws SQLException {
        int first = in.position();
        T root;
        try {
            root = rule.read(new Parser(in));
        } catch (StackOverflowError smallStack) {
            in.moveTo(first);
            root = DeepStack.run(() -> rule.read(new Parser(in)));
        }
        // A token adds at most two levels, so most statements need no measuring.
        if (2L * (in.position() - first) > MAX_HEIGHT && Walk.height(root) > MAX_HEIGHT) {
            throw tooComplex("it chains more than " + MAX_HEIGHT + " levels of joins, set operations or operators");
        }
        return root;
    }

    /** Every cycle of the grammar passes between this and {@link #leave}. */
    void enter() throws SQLException {
        if (++nesting > MAX_NESTING) {
            throw tooComplex("it nests more than " + MAX_NESTING + " levels deep");
        }
    }

    <T> T leave(T result) {
        nesting--;
        return result;
    }

    private static SQLException tooComplex(String reason) {
        return Errors.server(
                "54001",
                "statement is too complex: " + reason,
                "Use flat lists such as IN and VALUES, or split it up.");
    }
}
