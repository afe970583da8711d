package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.lex.Token.Kind;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Expr.Literal;
import io.shardfold.internal.sql.tree.Expr.Operation;
import io.shardfold.internal.sql.tree.Expr.Subquery;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/**
 * The grammar of operators, by precedence climbing. Each {@code start} is the offset of the left operand's first
 * token, which lies before that operand's span if it is in parentheses.
 */
final class ExpressionParser extends PartParser {
    /** How many links of {@code a + b + c ...} nest before the rest becomes one operation. */
    private static final int MAX_LINKS = 64;

    private static final Set<String> QUANTIFIERS = Set.of("any", "some", "all");

    ExpressionParser(Parser parser) {
        super(parser);
    }

    Expr tighterThan(Precedence floor) throws SQLException {
        parser.enter();
        int start = in.offset();
        Expr left = prefixed();
        int links = 0;
        for (Precedence next = Precedence.at(in); next.isTighterThan(floor); next = Precedence.at(in)) {
            left = switch (next) {
                case OR, AND -> junction(start, left, next);
                case IS -> test(start, left);
                case PATTERN -> pattern(start, left);
                case TIME_ZONE -> timeZone(start, left);
                case COLLATE -> collate(start, left);
                case CAST -> cast(start, left);
                default ->
                    ++links > MAX_LINKS && atPlainSymbol()
                            ? chain(start, left, next)
                            : binary(start, left, symbol(), next);
            };
        }
        return parser.leave(left);
    }

    private Expr prefixed() throws SQLException {
        int start = in.offset();
        if (in.accept("not")) {
            return operation(start, "NOT", tighterThan(Precedence.NOT));
        }
        if (in.acceptAny("-", "+")) {
            return signed(start, in.peek(-1).value(), tighterThan(Precedence.SIGN));
        }
        if ((in.peek().kind() == Kind.OPERATOR || in.at("operator")) && Precedence.at(in) == Precedence.OTHER) {
            return operation(start, symbol(), tighterThan(Precedence.OTHER));
        }
        return parser.operands.operand();
    }

    private Expr signed(int start, String sign, Expr operand) {
        if (sign.equals("-") && operand instanceof Literal number && number.kind() == Literal.Kind.NUMBER) {
            String value = number.value();
            return new Literal(
                    in.spanFrom(start), number.kind(), value.startsWith("-") ? value.substring(1) : '-' + value);
        }
        return operation(start, sign, operand);
    }

    /** Reads an operator symbol, bare or in {@code OPERATOR(schema.symbol)}. */
    String symbol() throws SQLException {
        if (!in.accept("operator", "(")) {
            return in.expect(Kind.OPERATOR).value();
        }
        String schema = "pg_catalog";
        while (in.peek().isName()) {
            schema = in.name();
            in.expect(".");
        }
        String symbol = in.expect(Kind.OPERATOR).value();
        in.expect(")");
        return schema.equals("pg_catalog") ? symbol : "OPERATOR(" + schema + '.' + symbol + ')';
    }

    private Expr junction(int start, Expr first, Precedence level) throws SQLException {
        List<Expr> operands = new ArrayList<>();
        addFlat(operands, first, level.name());
        while (Precedence.at(in) == level) {
            in.next();
            addFlat(operands, tighterThan(level), level.name());
        }
        return operation(start, level.name(), operands);
    }

    private static void addFlat(List<Expr> operands, Expr operand, String operator) {
        if (operand instanceof Operation inner && inner.operator().equals(operator)) {
            operands.addAll(inner.operands());
        } else {
            operands.add(operand);
        }
    }

    private Expr binary(int start, Expr left, String operator, Precedence level) throws SQLException {
        if (in.atAny(QUANTIFIERS)) {
            return quantified(start, left, operator);
        }
        Expr right = tighterThan(level);
        if (level == Precedence.COMPARISON && Precedence.at(in) == level) {
            throw in.syntaxError();
        }
        return operation(start, operator, left, right);
    }

    /** The tail of a very long chain, kept flat so that code which recurses over the tree has stack enough. */
    private Expr chain(int start, Expr first, Precedence level) throws SQLException {
        StringJoiner operators = new StringJoiner(" ");
        List<Expr> operands = new ArrayList<>(List.of(first));
        while (Precedence.at(in) == level && atPlainSymbol()) {
            operators.add(symbol());
            operands.add(tighterThan(level));
        }
        return operation(start, operators.toString(), operands);
    }

    private boolean atPlainSymbol() {
        return in.peek().kind() == Kind.OPERATOR && !in.peek(1).isAny(QUANTIFIERS);
    }

    private Expr quantified(int start, Expr left, String operator) throws SQLException {
        Subquery.Kind kind = in.next().is("all") ? Subquery.Kind.ALL : Subquery.Kind.ANY;
        if (in.atParenthesizedQuery()) {
            return subquery(start, kind, left, operator);
        }
        return operation(start, operator + ' ' + kind, left, in.parenthesized(this::expr));
    }

    private Expr subquery(int start, Subquery.Kind kind, Expr left, String operator) throws SQLException {
        Query query = parser.queries.parenthesized();
        return new Subquery(in.spanFrom(start), kind, left, operator, query);
    }

    private Expr test(int start, Expr value) throws SQLException {
        Token word = in.next();
        if (!word.is("is")) {
            return operation(start, word.is("isnull") ? "IS NULL" : "IS NOT NULL", value);
        }
        int first = in.position() - 1;
        in.accept("not");
        if (in.accept("distinct", "from")) {
            return operation(start, wordsFrom(first), value, tighterThan(Precedence.IS));
        }
        if (in.accept("json")) {
            in.acceptAny("value", "array", "object", "scalar");
            if (in.accept("with", "unique") || in.accept("without", "unique")) {
                in.accept("keys");
            }
        } else if (in.acceptAny("nfc", "nfd", "nfkc", "nfkd")) {
            in.expect("normalized");
        } else {
            in.expectAny("null", "true", "false", "unknown", "document", "normalized");
        }
        return operation(start, wordsFrom(first), value);
    }

    private Expr pattern(int start, Expr value) throws SQLException {
        int first = in.position();
        boolean negated = in.accept("not");
        if (in.accept("in")) {
            return membership(start, value, negated);
        }
        if (in.accept("between")) {
            String operator = wordsFrom(first) + (in.at("symmetric") ? " SYMMETRIC" : "");
            in.acceptAny("symmetric", "asymmetric");
            Expr low = tighterThan(Precedence.NOT);
            in.expect("and");
            return operation(start, operator, value, low, tighterThan(Precedence.PATTERN));
        }
        if (!in.accept("similar", "to")) {
            in.expectAny("like", "ilike");
        }
        String operator = wordsFrom(first);
        if (in.atAny(QUANTIFIERS)) {
            return quantified(start, value, operator);
        }
        Expr pattern = tighterThan(Precedence.PATTERN);
        return in.accept("escape")
                ? operation(start, operator, value, pattern, tighterThan(Precedence.PATTERN))
                : operation(start, operator, value, pattern);
    }

    private Expr membership(int start, Expr value, boolean negated) throws SQLException {
        if (in.atParenthesizedQuery()) {
            return negated
                    ? subquery(start, Subquery.Kind.ALL, value, "<>")
                    : subquery(start, Subquery.Kind.ANY, value, "=");
        }
        List<Expr> operands = new ArrayList<>(List.of(value));
        operands.addAll(parenthesizedExprs());
        return operation(start, negated ? "NOT IN" : "IN", operands);
    }

    private Expr timeZone(int start, Expr value) throws SQLException {
        if (in.accept("at", "local")) {
            return operation(start, "AT LOCAL", value);
        }
        in.expect("at", "time", "zone");
        return operation(start, "AT TIME ZONE", value, tighterThan(Precedence.TIME_ZONE));
    }

    private Expr collate(int start, Expr value) throws SQLException {
        in.expect("collate");
        in.qualifiedName();
        return operation(start, "COLLATE", value);
    }

    private Expr cast(int start, Expr value) throws SQLException {
        in.expect("::");
        String type = TypeNames.read(in);
        return new Expr.Cast(in.spanFrom(start), value, type);
    }

    private String wordsFrom(int first) {
        StringJoiner words = new StringJoiner(" ");
        for (int back = first - in.position(); back < 0; back++) {
            words.add(in.peek(back).value());
        }
        return words.toString().toUpperCase(Locale.ROOT);
    }
}
