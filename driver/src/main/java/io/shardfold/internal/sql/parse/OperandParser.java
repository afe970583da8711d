package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Expr.Literal;
import io.shardfold.internal.sql.tree.Expr.Subquery;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The grammar of what stands between operators: constants, names, CASE, rows, arrays and subqueries. */
final class OperandParser extends PartParser {

    OperandParser(Parser parser) {
        super(parser);
    }

    Expr operand() throws SQLException {
        int start = in.offset();
        Expr operand = primary(start);
        while (in.at(".") || in.at("[")) {
            operand = indirection(start, operand);
        }
        if (in.accept("overlaps")) {
            return operation(start, "OVERLAPS", operand, primary(in.offset()));
        }
        return operand;
    }

    private Expr primary(int start) throws SQLException {
        Token token = in.peek();
        return switch (token.kind()) {
            case NUMBER -> literal(Literal.Kind.NUMBER);
            case STRING -> literal(Literal.Kind.STRING);
            case BITS -> literal(Literal.Kind.BITS);
            case PARAMETER -> new Expr.Placeholder(in.next().span(), Integer.parseInt(token.value()));
            case WORD -> keyword(start, token.value());
            case QUOTED_NAME -> named(start);
            default -> in.atParenthesizedQuery() ? subquery(start, Subquery.Kind.SCALAR) : parenthesized(start);
        };
    }

    private Expr keyword(int start, String word) throws SQLException {
        boolean parenthesis = in.peek(1).is("(");
        return switch (word) {
            case "null" -> literal(Literal.Kind.NULL);
            case "true", "false" -> literal(Literal.Kind.BOOLEAN);
            case "default" -> new Expr.Default(in.next().span());
            case "case" -> caseExpression(start);
            case "cast" -> cast(start);
            case "treat" -> parenthesis ? cast(start) : named(start);
            case "array" -> parenthesis ? keywordSubquery(start, Subquery.Kind.ARRAY) : array(start);
            case "exists" -> parenthesis ? keywordSubquery(start, Subquery.Kind.EXISTS) : named(start);
            case "row" -> parenthesis ? explicitRow(start) : named(start);
            default -> named(start);
        };
    }

    private Expr literal(Literal.Kind kind) {
        Token token = in.next();
        return new Literal(token.span(), kind, token.value());
    }

    private Expr named(int start) throws SQLException {
        if (Keywords.isTypeOrFunction(in.peek()) && TypeNames.atTypedConstant(in)) {
            return TypeNames.typedConstant(in);
        }
        if (parser.calls.atCall()) {
            return parser.calls.call();
        }
        if (!in.atIdentifier()) {
            throw in.syntaxError();
        }
        List<String> name = in.qualifiedName();
        return in.accept(".", "*") ? new Expr.Star(in.spanFrom(start), name) : new Expr.Name(in.spanFrom(start), name);
    }

    private Expr indirection(int start, Expr base) throws SQLException {
        if (in.accept(".")) {
            return operation(start, in.accept("*") ? ".*" : '.' + in.name(), base);
        }
        List<Expr> operands = new ArrayList<>(List.of(base));
        operands.addAll(subscript());
        return operation(start, "[]", operands);
    }

    /** The index, or the bounds of the slice, in one pair of brackets. */
    List<Expr> subscript() throws SQLException {
        List<Expr> bounds = new ArrayList<>();
        in.expect("[");
        if (!in.at(":")) {
            bounds.add(expr());
        }
        if (in.accept(":") && !in.at("]")) {
            bounds.add(expr());
        }
        in.expect("]");
        return bounds;
    }

    private Expr parenthesized(int start) throws SQLException {
        in.expect("(");
        Expr first = expr();
        if (in.accept(")")) {
            return first;
        }
        in.expect(",");
        List<Expr> fields = new ArrayList<>(List.of(first));
        fields.addAll(in.list(this::expr));
        in.expect(")");
        return operation(start, "ROW", fields);
    }

    private Expr explicitRow(int start) throws SQLException {
        in.expect("row");
        return operation(start, "ROW", in.accept("(", ")") ? List.of() : parenthesizedExprs());
    }

    private Expr keywordSubquery(int start, Subquery.Kind kind) throws SQLException {
        in.next();
        return subquery(start, kind);
    }

    private Expr subquery(int start, Subquery.Kind kind) throws SQLException {
        Query query = parser.queries.parenthesized();
        return new Subquery(in.spanFrom(start), kind, null, "", query);
    }

    /** The inner dimensions of an array go without the word ARRAY. */
    private Expr array(int start) throws SQLException {
        parser.enter();
        in.accept("array");
        in.expect("[");
        List<Expr> elements = in.at("]") ? List.of() : in.list(() -> in.at("[") ? array(in.offset()) : expr());
        in.expect("]");
        return parser.leave(operation(start, "ARRAY", elements));
    }

    private Expr caseExpression(int start) throws SQLException {
        in.expect("case");
        List<Expr> operands = new ArrayList<>();
        if (!in.at("when")) {
            operands.add(expr());
        }
        do {
            in.expect("when");
            operands.add(expr());
            in.expect("then");
            operands.add(expr());
        } while (in.at("when"));
        if (in.accept("else")) {
            operands.add(expr());
        }
        in.expect("end");
        return operation(start, "CASE", operands);
    }

    private Expr cast(int start) throws SQLException {
        in.next();
        in.expect("(");
        Expr operand = expr();
        in.expect("as");
        String type = TypeNames.read(in);
        in.expect(")");
        return new Expr.Cast(in.spanFrom(start), operand, type);
    }
}
