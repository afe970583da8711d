package io.shardfold.internal.sql.parse;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.lex.Token.Kind;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.Set;

/** Reads the name of a type, and spells it in lower case with single spaces. */
final class TypeNames {
    private static final Set<String> CHARACTER_TYPES = Keywords.words("bit char character nchar");
    private static final Set<String> INTERVAL_FIELDS = Keywords.words("year month day hour minute second");

    private TypeNames() {}

    /** Reads a type with its modifiers and array bounds. */
    static String read(TokenCursor in) throws SQLException {
        int first = in.position();
        in.accept("setof");
        if (!Keywords.isTypeOrFunction(in.peek())) {
            throw in.syntaxError();
        }
        boolean interval = in.at("interval");
        skipElementType(in);
        if (interval) {
            skipIntervalFields(in);
        }
        in.accept("array");
        while (in.at("[")) {
            in.skip();
        }
        return spell(in, first);
    }

    /** Whether a constant of the form {@code type 'text'} comes next. */
    static boolean atTypedConstant(TokenCursor in) throws SQLException {
        int first = in.position();
        skipElementType(in);
        boolean found = in.peek().kind() == Kind.STRING;
        in.moveTo(first);
        return found;
    }

    /** Reads such a constant. An interval's fields follow its text. */
    static Expr typedConstant(TokenCursor in) throws SQLException {
        int start = in.offset();
        int first = in.position();
        skipElementType(in);
        String type = spell(in, first);
        Token text = in.expect(Kind.STRING);
        int fields = in.position();
        if (type.equals("interval") && skipIntervalFields(in)) {
            type += ' ' + spell(in, fields);
        }
        Expr literal = new Expr.Literal(text.span(), Expr.Literal.Kind.STRING, text.value());
        return new Expr.Cast(in.spanFrom(start), literal, type);
    }

    private static void skipElementType(TokenCursor in) throws SQLException {
        if (in.at("national") && in.peek(1).isAny(CHARACTER_TYPES)) {
            in.next();
        }
        Token first = in.peek();
        in.qualifiedName();
        if (first.is("double")) {
            in.accept("precision");
        } else if (first.isAny(CHARACTER_TYPES)) {
            in.accept("varying");
        }
        skipModifiers(in);
        if ((first.is("time") || first.is("timestamp")) && !in.accept("with", "time", "zone")) {
            in.accept("without", "time", "zone");
        }
    }

    private static boolean skipIntervalFields(TokenCursor in) {
        if (!in.atAny(INTERVAL_FIELDS)) {
            return false;
        }
        in.moveTo(in.position() + (in.peek(1).is("to") ? 3 : 1));
        skipModifiers(in);
        return true;
    }

    private static void skipModifiers(TokenCursor in) {
        if (in.at("(")) {
            in.skip();
        }
    }

    private static String spell(TokenCursor in, int first) {
        StringBuilder type = new StringBuilder();
        for (int back = first - in.position(); back < 0; back++) {
            Token token = in.peek(back);
            Token before = in.peek(back - 1);
            if (!type.isEmpty() && token.isName() && (before.isName() || before.is(")"))) {
                type.append(' ');
            }
            type.append(
                    switch (token.kind()) {
                        case QUOTED_NAME -> Quote.name(token.value());
                        case STRING -> Quote.literal(token.value());
                        default -> token.value();
                    });
        }
        return type.toString();
    }
}
