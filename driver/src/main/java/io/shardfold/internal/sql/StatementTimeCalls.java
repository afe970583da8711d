package io.shardfold.internal.sql;

import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import java.util.List;
import java.util.Locale;

/** Makes SQL read the one time that the driver gives all servers, where it would call {@code statement_timestamp()}. */
public final class StatementTimeCalls {
    public static final String FUNCTION = "statement_timestamp";

    /** It has the same name, so that a column which is named after it keeps its name. */
    public static final String SHARED = "shardfold." + FUNCTION;

    private StatementTimeCalls() {}

    /** For a statement, or a definition as PostgreSQL prints it. */
    public static String inCode(String sql) {
        if (!sql.toLowerCase(Locale.ROOT).contains(FUNCTION)) {
            return sql;
        }
        List<Token> tokens = Lexer.lex(sql);
        Splice text = new Splice(sql);
        for (int i = 0; i + 2 < tokens.size(); i++) {
            Token name = tokens.get(i);
            if (name.isName()
                    && name.value().equals(FUNCTION)
                    && tokens.get(i + 1).is("(")
                    && tokens.get(i + 2).is(")")) {
                boolean qualified = i >= 2 && tokens.get(i - 1).is(".");
                if (!qualified || tokens.get(i - 2).value().equals("pg_catalog")) {
                    text.replace(new Span(tokens.get(qualified ? i - 2 : i).start(), name.end()), SHARED);
                }
            }
        }
        return text.text();
    }
}
