package io.shardfold.internal.metadata.code;

import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one text of SQL or PL/pgSQL uses, as far as its tokens show. {@link CodeGraph} follows the names further.
 *
 * <p>It errs towards too much: a column that is named like a table may count as the table, which costs a refusal, while
 * a table that was missed would be read in part.
 *
 * @param calls each name that stands before a parenthesis
 * @param implicitCalls operators, and names after a dot: {@code row.f} calls {@code f(row)} if there is such a function
 * @param relations the names that stand where a relation's could
 * @param strings the values of those of its string constants that could call or set something
 * @param setStatements the settings that its SET statements name
 * @param reach what its syntax alone touches
 */
public record Uses(
        List<Call> calls,
        Set<String> implicitCalls,
        List<Name> relations,
        List<String> strings,
        List<String> setStatements,
        Reach reach) {
    public enum Access {
        READ,
        WRITE,
        /** Only its row type or a column's type: {@code t%ROWTYPE}, {@code t.c%TYPE} or {@code ::t}. */
        TYPE
    }

    public record Name(@Nullable String schema, String name, Access access) {}

    /**
     * @param opening from the start of its name through the parenthesis
     * @param argument the token that begins its first argument, after any parentheses and the start of a cast
     * @param simple whether that token, cast or not, is the whole argument
     */
    public record Call(@Nullable String schema, String function, Span opening, Token argument, boolean simple) {
        /** The first argument, if that is one string. */
        public Optional<String> literal() {
            return simple && argument.kind() == Token.Kind.STRING ? Optional.of(argument.value()) : Optional.empty();
        }

        /** Whether the first argument is known only at run time. One that a piece of dynamic SQL cuts off is not. */
        boolean isComputed() {
            return literal().isEmpty() && argument.kind() != Token.Kind.END;
        }
    }

    public static Uses of(String code) {
        return of(code, Lexer.lex(code));
    }

    public static Uses of(String code, List<Token> tokens) {
        return new UsesScanner(code, tokens).scan();
    }

    /**
     * What these strings, and the strings in them, would use if they ran as dynamic SQL. A piece of a concatenation may
     * begin inside quotes, so it is read both ways.
     */
    public static List<Uses> inStrings(List<String> strings) {
        List<Uses> found = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (Deque<String> unread = new ArrayDeque<>(strings); !unread.isEmpty(); ) {
            String text = unread.pop();
            if (mayBeCode(text) && seen.add(text)) {
                for (String reading : text.contains("'") ? List.of(text, "'" + text) : List.of(text)) {
                    Uses uses = of(reading);
                    found.add(uses);
                    unread.addAll(uses.strings);
                }
            }
        }
        return found;
    }

    static boolean mayBeCode(String string) {
        return string.contains("(") || string.toLowerCase(Locale.ROOT).contains("set");
    }

    public Stream<Call> callsOf(String function) {
        return calls.stream().filter(call -> call.function.equals(function));
    }

    /** The calls of {@code current_setting} whose argument begins with a string, by that string's token. */
    public Stream<Token> settingsRead() {
        return callsOf(SettingUses.READER).map(Call::argument).filter(name -> name.kind() == Token.Kind.STRING);
    }

    /** The settings that it sets by name. */
    public Stream<String> settingsWritten() {
        return Stream.concat(
                setStatements.stream(), callsOf(SettingUses.WRITER).flatMap(call -> call.literal().stream()));
    }

    /** Whether it, or dynamic SQL in its strings, sets {@code session_replication_role}. */
    public boolean setsReplicationRole() {
        return Stream.concat(Stream.of(this), inStrings(strings).stream())
                .flatMap(Uses::settingsWritten)
                .anyMatch("session_replication_role"::equalsIgnoreCase);
    }

    /** Whether it computes the name of a setting that it sets. */
    public boolean writesUnnamedSetting() {
        return callsOf(SettingUses.WRITER).anyMatch(Call::isComputed);
    }

    /** Whether it takes an advisory lock for the session. */
    public boolean takesSessionLock() {
        return calls.stream().anyMatch(call -> call.function.contains("advisory_lock"));
    }
}
