package io.shardfold.internal.sql;

import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One lexed statement. Threads can share it.
 *
 * <p>Its <em>canonical</em> text is what the driver reads and rewrites: parameters are {@code $n}, {@code ?} is an
 * operator, strings mean the same whatever {@code standard_conforming_strings} is, and nothing follows the last token.
 */
public final class Source {
    public enum Kind {
        /** SELECT, VALUES or TABLE, even if its WITH clause writes. */
        QUERY,
        INSERT,
        UPDATE,
        DELETE,
        MERGE,
        EXPLAIN,
        COPY,
        CALL,
        /** Transaction control, SET, RESET and DISCARD. */
        SESSION,
        /** Any other statement, SELECT INTO among them. */
        UTILITY,
        /** Nothing but white space and comments. */
        EMPTY;

        public boolean isWrite() {
            return this == INSERT || this == UPDATE || this == DELETE || this == MERGE;
        }
    }

    /**
     * The label of a DO block that holds nothing but definitions, as those of a restore do. Home runs all of it, and the
     * nodes then follow in one step.
     */
    public static final String ONE_CHANGE = "<<shardfold_one_change>>";

    private static final int SHOWN_CHARACTERS = 1000;

    /** A longer statement is its own fingerprint. No cache would keep it, and its constants would take much memory. */
    private static final int MOST_FINGERPRINTED_TOKENS = 100_000;

    private final String text;
    private final boolean prepared;
    private final String canonical;
    private final List<Token> tokens;
    private final List<Integer> slots;
    private final int parameterCount;
    private final Kind kind;

    // These are immutable, so threads that race to compute them do no harm.
    private volatile @Nullable Tree tree;
    private volatile @Nullable Uses uses;
    private volatile @Nullable Fingerprint fingerprint;
    private volatile @Nullable String masked;

    Source(String text, boolean prepared, String canonical, List<Token> tokens, List<Integer> slots) {
        this.text = text;
        this.prepared = prepared;
        this.canonical = canonical.substring(
                0, tokens.isEmpty() ? 0 : tokens.get(tokens.size() - 1).end());
        this.tokens = tokens;
        this.slots = slots;
        this.parameterCount = slots.isEmpty() ? 0 : Collections.max(slots);
        this.kind = StatementKinds.of(cursor());
    }

    /**
     * The statements in an application's SQL, of which there is at least one. Each numbers its parameters from 1. JDBC
     * escapes in braces must have been replaced before.
     *
     * @param prepared whether {@code ?} is a parameter
     */
    public static List<Source> split(String sql, boolean prepared) {
        return split(sql, prepared, true);
    }

    /** The same, for a given value of {@code standard_conforming_strings}. */
    public static List<Source> split(String sql, boolean prepared, boolean standardStrings) {
        return new Splitter(sql, prepared, standardStrings).statements();
    }

    /** One statement in canonical text that the driver made. It is run as a prepared statement. */
    public static Source canonical(String canonical) {
        List<Token> tokens = Lexer.lex(canonical);
        NodeSql sql = NodeSql.of(canonical, tokens, true);
        return new Source(sql.text(), true, canonical, tokens, sql.slots());
    }

    /** Another canonical text that is run in the same way, prepared or plain. It is this statement if the text is the same. */
    public Source withText(String other) {
        if (other.equals(canonical)) {
            return this;
        }
        return prepared ? canonical(other) : new Source(other, false, other, Lexer.lex(other), List.of());
    }

    /** Whether its expressions are evaluated now, rather than stored as those of a view or a default are. */
    public boolean runsItsExpressions() {
        if (kind != Kind.UTILITY) {
            return true;
        }
        TokenCursor words = cursor();
        if (words.accept("create")) {
            words.acceptAny("global", "local");
            words.acceptAny("temp", "temporary", "unlogged");
            return words.accept("table") && words.skipTo("as");
        }
        return words.acceptAny("do", "declare", "select", "with");
    }

    /** What its tokens show it to use. The code of a DO block is only a string here. */
    public Uses uses() {
        Uses found = uses;
        if (found == null) {
            found = Uses.of(canonical, tokens);
            uses = found;
        }
        return found;
    }

    /** Whether one of its tokens is this name, which is much quicker to tell than what it {@link #uses}. */
    public boolean mentions(String name) {
        for (Token token : tokens) {
            if (token.isName() && token.value().equals(name)) {
                return true;
            }
        }
        return false;
    }

    /** The code of a DO block; empty for any other statement. */
    public List<String> blockCode() {
        return isBlock()
                ? IntStream.range(1, tokens.size())
                        .filter(i -> tokens.get(i).kind() == Token.Kind.STRING
                                && !tokens.get(i - 1).is("language"))
                        .mapToObj(i -> tokens.get(i).value())
                        .toList()
                : List.of();
    }

    /** The language of that code. */
    public String blockLanguage() {
        TokenCursor words = cursor();
        return isBlock() && words.skipTo("language") ? words.peek(1).value() : "plpgsql";
    }

    /** Whether it is a DO block with the label {@link #ONE_CHANGE}. */
    public boolean isOneChange() {
        return blockCode().stream().anyMatch(code -> code.startsWith(ONE_CHANGE));
    }

    private boolean isBlock() {
        return !tokens.isEmpty() && tokens.get(0).is("do");
    }

    /** What to hand pgjdbc: the statement as the user wrote it, or the {@link NodeSql} form of the driver's own. */
    public String text() {
        return text;
    }

    /** Whether {@link #text()} is for a PreparedStatement. */
    public boolean prepared() {
        return prepared;
    }

    public String canonical() {
        return canonical;
    }

    /** The tokens, with offsets into the canonical text. */
    public List<Token> tokens() {
        return tokens;
    }

    /** A new cursor at the first token. */
    public TokenCursor cursor() {
        return new TokenCursor(canonical, tokens);
    }

    public Kind kind() {
        return kind;
    }

    /** How many values the statement needs. In the driver's own text, that is the highest {@code $n}. */
    public int parameterCount() {
        return parameterCount;
    }

    /** The parameter, counted from 1, that each {@code ?} of {@link #text()} stands for. */
    public List<Integer> slots() {
        return slots;
    }

    /**
     * Parses a query or a write, once.
     *
     * @throws SQLException 42601 if it is neither, or 54001 if it exceeds the limits of {@link Parser}
     */
    public Tree tree() throws SQLException {
        Tree parsed = tree;
        if (parsed == null) {
            parsed = Parser.statement(cursor());
            tree = parsed;
        }
        return parsed;
    }

    /** The same, but {@code CALL p(...)} has the tree of {@code SELECT p(...)}, with the spans of the CALL. */
    public Tree queryTree() throws SQLException {
        if (kind != Kind.CALL) {
            return tree();
        }
        TokenCursor cursor = cursor();
        cursor.expect("call");
        Expr call = Parser.expression(cursor);
        List<Query.Item> items = List.of(new Query.Item(call.span(), call, ""));
        Query.Select select = new Query.Select(call.span(), null, items, List.of(), null, null, null, Map.of(), null);
        return new Query(call.span(), null, select, List.of(), null, List.of());
    }

    /**
     * The canonical text with a marker for each constant that tells only its kind: int4, int8, numeric or string.
     * Statements with the same fingerprint have the same tokens but for those constants. Note that the 1 of
     * {@code ORDER BY 1} and of {@code varchar(1)} is a constant too.
     */
    public String fingerprint() {
        return tokens.size() > MOST_FINGERPRINTED_TOKENS
                ? canonical
                : lazyFingerprint().fingerprint();
    }

    /** The values that the fingerprint leaves out, in text order: Long, BigDecimal or String. None is negative. */
    public List<Object> constants() {
        return lazyFingerprint().values();
    }

    /** Whether {@link #constants()} holds such a literal: a string, or a number that is not of extreme size. */
    public static boolean isConstant(Expr.Literal literal) {
        String value = literal.value();
        return literal.kind() == Expr.Literal.Kind.STRING
                || (literal.kind() == Expr.Literal.Kind.NUMBER
                        && Fingerprint.number(value.startsWith("-") ? value.substring(1) : value) != null);
    }

    /**
     * The index in {@link #constants()} of the first constant in a span, or -1. A minus sign is a token that stays in
     * the fingerprint: if the value of an {@link Expr.Literal} starts with one, negate the constant.
     */
    public int constantIndex(Span span) {
        return lazyFingerprint().indexIn(span);
    }

    /** Its start, for a log. Constants are left out: they are users' data, and in {@code CREATE ROLE} one is a password. */
    public String masked() {
        String found = masked;
        if (found == null) {
            found = mask();
            masked = found;
        }
        return found;
    }

    private String mask() {
        StringBuilder shown = new StringBuilder();
        int previousEnd = 0;
        for (Token token : tokens) {
            if (shown.length() >= SHOWN_CHARACTERS) {
                return shown + " ...";
            }
            shown.append(token.start() > previousEnd && !shown.isEmpty() ? " " : "");
            switch (token.kind()) {
                case NUMBER, STRING, BITS, PARAMETER, INVALID -> shown.append('?');
                default -> shown.append(canonical, token.start(), token.end());
            }
            previousEnd = token.end();
        }
        return shown.toString();
    }

    private Fingerprint lazyFingerprint() {
        Fingerprint found = fingerprint;
        if (found == null) {
            found = new Fingerprint(this);
            fingerprint = found;
        }
        return found;
    }

    @Override
    public String toString() {
        return canonical;
    }

    /** Whether it has WHERE CURRENT OF. */
    public boolean writesCursorRow() {
        TokenCursor in = cursor();
        return kind != Kind.INSERT && in.skipTo("where") && in.at("where", "current", "of");
    }
}
