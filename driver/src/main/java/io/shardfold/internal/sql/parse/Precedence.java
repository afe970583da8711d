package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import java.util.Set;

/** How tightly operators bind, loosest first, as in PostgreSQL's {@code gram.y}. */
enum Precedence {
    /** Not an operator. */
    NONE,
    OR,
    AND,
    NOT,
    IS,
    COMPARISON,
    /** BETWEEN, IN, LIKE, ILIKE and SIMILAR TO. */
    PATTERN,
    /** Every operator that has no place of its own. */
    OTHER,
    SUM,
    PRODUCT,
    POWER,
    TIME_ZONE,
    COLLATE,
    SIGN,
    CAST;

    private static final Set<String> NEGATED = Keywords.words("between in like ilike similar");

    /** In {@code SELECT 1 and FROM t}, the word "and" names a column. */
    private static final Set<String> FOLLOWS_LABEL = Keywords.words(
            ", ) from into where group having window order limit offset fetch for union intersect except on returning");

    /** The precedence of the infix or postfix operator that comes next. */
    static Precedence at(TokenCursor in) {
        Token token = in.peek();
        return switch (token.kind()) {
            case OPERATOR -> ofSymbol(token.value());
            case WORD -> ofWord(token, in.peek(1));
            default -> token.is("::") ? CAST : NONE;
        };
    }

    static Precedence ofSymbol(String symbol) {
        return switch (symbol) {
            case "=", "<>", "<", "<=", ">", ">=" -> COMPARISON;
            case "+", "-" -> SUM;
            case "*", "/", "%" -> PRODUCT;
            case "^" -> POWER;
            default -> OTHER;
        };
    }

    private static Precedence ofWord(Token word, Token next) {
        Precedence precedence =
                switch (word.value()) {
                    case "or" -> OR;
                    case "and" -> AND;
                    case "is", "isnull", "notnull" -> IS;
                    case "between", "in", "like", "ilike" -> PATTERN;
                    case "similar" -> next.is("to") ? PATTERN : NONE;
                    case "not" -> next.isAny(NEGATED) ? PATTERN : NONE;
                    case "operator" -> next.is("(") ? OTHER : NONE;
                    case "at" -> next.is("time") || next.is("local") ? TIME_ZONE : NONE;
                    case "collate" -> COLLATE;
                    default -> NONE;
                };
        boolean label = precedence != NONE
                && (next.kind() == Token.Kind.END || next.isAny(FOLLOWS_LABEL))
                && Keywords.isBareLabel(word);
        return label ? NONE : precedence;
    }

    boolean isTighterThan(Precedence other) {
        return compareTo(other) > 0;
    }
}
