package io.shardfold.internal.sql.parse;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.lex.Token.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A position in a statement's tokens. Keywords are given in lower case; failures are syntax errors (42601). */
public final class TokenCursor {
    private final String text;
    private final List<Token> tokens;
    private final Token end;
    private int position;
    private @Nullable BracketPairs brackets;

    public TokenCursor(String text, List<Token> tokens) {
        this.text = text;
        this.tokens = tokens;
        this.end = new Token(Kind.END, text.length(), text.length(), "");
    }

    /** Another cursor at the start of the same tokens, which another thread may use. */
    TokenCursor copy() {
        TokenCursor other = new TokenCursor(text, tokens);
        other.brackets = brackets;
        return other;
    }

    /** The index of the next token. */
    public int position() {
        return position;
    }

    public void moveTo(int index) {
        position = Math.min(index, tokens.size());
    }

    public boolean atEnd() {
        return position == tokens.size();
    }

    public Token peek() {
        return peek(0);
    }

    /** The token so many places ahead, or behind if negative; outside the statement, one of kind END. */
    public Token peek(int ahead) {
        int index = position + ahead;
        return index >= 0 && index < tokens.size() ? tokens.get(index) : end;
    }

    public Token next() {
        Token token = peek();
        moveTo(position + 1);
        return token;
    }

    public boolean at(String word) {
        return peek().is(word);
    }

    /** Whether these tokens come next, in this order. */
    public boolean at(String... words) {
        for (int i = 0; i < words.length; i++) {
            if (!peek(i).is(words[i])) {
                return false;
            }
        }
        return true;
    }

    /** Whether one of these comes next. */
    public boolean atAny(Set<String> words) {
        return peek().isAny(words);
    }

    public boolean accept(String word) {
        boolean found = at(word);
        position += found ? 1 : 0;
        return found;
    }

    /** Passes these tokens if they all come next, and otherwise stays. */
    public boolean accept(String... words) {
        boolean found = at(words);
        position += found ? words.length : 0;
        return found;
    }

    /** Passes the next token if it is one of these. */
    public boolean acceptAny(String... words) {
        for (String word : words) {
            if (accept(word)) {
                return true;
            }
        }
        return false;
    }

    public void expect(String... words) throws SQLException {
        for (String word : words) {
            if (!accept(word)) {
                throw syntaxError();
            }
        }
    }

    public Token expect(Kind kind) throws SQLException {
        if (peek().kind() != kind) {
            throw syntaxError();
        }
        return next();
    }

    /** Passes the next token, which must be one of these, and returns it. */
    public String expectAny(String... words) throws SQLException {
        if (!acceptAny(words)) {
            throw syntaxError();
        }
        return peek(-1).value();
    }

    /** Reads any word, reserved or not, or a quoted name. */
    public String name() throws SQLException {
        if (!peek().isName()) {
            throw syntaxError();
        }
        return next().value();
    }

    /** Whether a name comes next that a table or a column can have without quotes, or a quoted one. */
    public boolean atIdentifier() {
        return Keywords.isIdentifier(peek());
    }

    public String identifier() throws SQLException {
        if (!atIdentifier()) {
            throw syntaxError();
        }
        return next().value();
    }

    /** Reads {@code a}, {@code a.b} and so on. It stops before {@code .*}. */
    public List<String> qualifiedName() throws SQLException {
        List<String> parts = new ArrayList<>(2);
        do {
            parts.add(name());
        } while (peek(1).isName() && accept("."));
        return List.copyOf(parts);
    }

    /** Reads {@code (a, b)} if a parenthesis comes next; otherwise there are no names. */
    public List<String> optionalNames() throws SQLException {
        return at("(") ? parenthesizedList(this::identifier) : List.of();
    }

    /** Reads one or more of something, with commas between them. */
    public <T> List<T> list(Reader<T> element) throws SQLException {
        List<T> all = new ArrayList<>();
        do {
            all.add(element.read());
        } while (accept(","));
        return List.copyOf(all);
    }

    public <T> T parenthesized(Reader<T> content) throws SQLException {
        expect("(");
        T value = content.read();
        expect(")");
        return value;
    }

    public <T> List<T> parenthesizedList(Reader<T> element) throws SQLException {
        return parenthesized(() -> list(element));
    }

    /** Passes one token or, at an opening parenthesis or bracket, all up to and including its partner. */
    public void skip() {
        moveTo(at("(") || at("[") ? brackets().partner(position) + 1 : position + 1);
    }

    /**
     * Moves to the first of these tokens that is outside any further parentheses, and says whether there was one. If
     * not, it stops at the end of the statement or of the parentheses that it is in.
     */
    public boolean skipTo(String... words) {
        for (; !atEnd(); skip()) {
            for (String word : words) {
                if (at(word)) {
                    return true;
                }
            }
            if (at(")")) {
                return false;
            }
        }
        return false;
    }

    /** Whether the parentheses that open here hold exactly a query, as opposed to an expression or a join. */
    boolean atParenthesizedQuery() {
        return at("(") && brackets().holdsQuery(position);
    }

    /** The offset at which the next token starts. */
    public int offset() {
        return peek().start();
    }

    /** From an earlier {@link #offset()} to the end of the last token read. */
    public Span spanFrom(int start) {
        return new Span(start, position == 0 ? start : Math.max(start, peek(-1).end()));
    }

    /** The text from an earlier {@link #offset()} to the end of the last token read. */
    public String textFrom(int start) {
        return spanFrom(start).in(text);
    }

    /** PostgreSQL's error for a statement that goes wrong at the next token. */
    public SQLException syntaxError() {
        Token token = peek();
        String problem = token.kind() == Kind.INVALID ? token.value() : "syntax error";
        String place =
                atEnd() ? " at end of input" : " at or near \"" + token.span().in(text) + '"';
        return Errors.server("42601", problem + place);
    }

    private BracketPairs brackets() {
        if (brackets == null) {
            brackets = new BracketPairs(tokens);
        }
        return brackets;
    }

    /** Reads one part of a statement. */
    public interface Reader<T> {
        T read() throws SQLException;
    }
}
