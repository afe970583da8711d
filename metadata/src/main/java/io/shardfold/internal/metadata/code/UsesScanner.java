package io.shardfold.internal.metadata.code;

import io.shardfold.internal.metadata.code.Reach.Trait;
import io.shardfold.internal.metadata.code.Uses.Access;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the {@link Uses} of a text in one pass, judging each token by its neighbours. It needs no valid syntax. */
final class UsesScanner {
    private static final Token OUTSIDE = new Token(Token.Kind.END, 0, 0, "");

    private static final Set<String> BEFORE_A_RELATION =
            Set.of("from", "join", "into", "update", "table", "only", "using", "truncate", "lock", "copy", ",", "(");
    private static final Set<String> BEFORE_A_TARGET = Set.of("into", "update", "truncate", "table", "only", "copy");
    private static final Set<String> BEFORE_A_STATEMENT = Set.of(";", "begin", "then", "else", "loop");
    private static final Set<String> BEFORE_A_CAST_STRING = Set.of("(", "cast", "text", "varchar", "name");
    private static final Set<String> STATEMENTS_FOR_HOME =
            Set.of("notify", "listen", "unlisten", "set", "reset", "create", "truncate");
    private static final Set<String> SCHEMA_CHANGES = Set.of("create", "alter", "drop", "grant", "revoke", "reassign");
    private static final Set<String> TIMEOUT_CONDITIONS =
            Set.of("others", "lock_not_available", "object_not_in_prerequisite_state");
    private static final Set<String> EFFECTS = Set.of(
            "insert",
            "update",
            "delete",
            "merge",
            "truncate",
            "share",
            "lock",
            "notify",
            "set",
            "create",
            "execute",
            "refresh",
            "open",
            "fetch",
            "move");
    private static final Set<String> TEMPORARY = Set.of("temp", "temporary");
    private static final Set<String> SETTERS = Set.of(SettingUses.WRITER, "set_limit", "pg_settings");
    private static final Set<String> CLOCK_LITERALS = Set.of("now", "today", "tomorrow", "yesterday");
    private static final Pattern START_OF_DDL =
            Pattern.compile("(?i)\\s*(%s)\\s++(?!temp(orary)?\\b)".formatted(String.join("|", SCHEMA_CHANGES)));

    private final String text;
    private final List<Token> tokens;
    private final List<Uses.Call> calls = new ArrayList<>();
    private final Set<String> implicitCalls = new HashSet<>();
    private final List<Uses.Name> relations = new ArrayList<>();
    private final List<String> strings = new ArrayList<>();
    private final List<String> setStatements = new ArrayList<>();
    private Reach reach = Reach.NOTHING;

    UsesScanner(String text, List<Token> tokens) {
        this.text = text;
        this.tokens = tokens;
    }

    Uses scan() {
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            switch (token.kind()) {
                case WORD -> {
                    keyword(i);
                    name(i);
                }
                case QUOTED_NAME -> {
                    // In the code of other languages, double quotes may hold a statement.
                    if (token.value().contains(" ")) {
                        noteIfCode(text.substring(token.start() + 1, token.end() - 1));
                    }
                    name(i);
                }
                case STRING -> string(token.value());
                case OPERATOR -> implicitCalls.add(token.value());
                default -> {}
            }
        }
        if (reach.dynamic() && tokens.stream().anyMatch(UsesScanner::beginsDdl)) {
            add(Trait.HOME, Trait.DDL);
        }
        return new Uses(
                List.copyOf(calls),
                Set.copyOf(implicitCalls),
                List.copyOf(relations),
                List.copyOf(strings),
                List.copyOf(setStatements),
                reach);
    }

    private static boolean beginsDdl(Token token) {
        return token.kind() == Token.Kind.STRING
                && START_OF_DDL.matcher(token.value()).lookingAt();
    }

    private void string(String value) {
        noteIfCode(value);
        if (value.length() < 16 && CLOCK_LITERALS.contains(value.strip().toLowerCase(Locale.ROOT))) {
            add(Trait.CLOCK);
        }
    }

    private void noteIfCode(String string) {
        if (Uses.mayBeCode(string)) {
            strings.add(string);
        }
    }

    private void keyword(int i) {
        String word = at(i).value();
        if (at(i - 1).is(".")) {
            return;
        }
        if (i == 0 || at(i - 1).isAny(BEFORE_A_STATEMENT)) {
            statement(i);
        }
        if (EFFECTS.contains(word)) {
            add(Trait.EFFECTS);
        }
        if (word.equals("execute")) {
            add(Trait.DYNAMIC);
        } else if (word.equals("information_schema") || word.equals("tg_relid")) {
            add(Trait.HOME);
        } else if ((word.equals("when") || word.equals("or")) && namesTimeout(i + 1)) {
            add(Trait.HANDLES_TIMEOUT);
        } else if (word.startsWith("reg") && at(i - 1).is("::")) {
            reach = reach.plus(BuiltIns.reach(word));
        } else if (BuiltIns.KEYWORDS.containsKey(word)) {
            add(BuiltIns.KEYWORDS.get(word));
        }
    }

    private boolean namesTimeout(int condition) {
        return at(condition).isAny(TIMEOUT_CONDITIONS)
                || (at(condition).is("sqlstate") && at(condition + 1).value().startsWith("55"));
    }

    private void statement(int i) {
        Token verb = at(i);
        if (verb.is("do") && !at(i + 1).is("nothing")) {
            add(Trait.DYNAMIC);
        } else if (verb.isAny(SCHEMA_CHANGES) && !at(i + 1).isAny(TEMPORARY)) {
            add(Trait.DYNAMIC, Trait.HOME, Trait.DDL);
        } else if (verb.is("refresh")) {
            // The view's query may use anything.
            add(Trait.DYNAMIC, Trait.HOME);
        } else if (verb.isAny(STATEMENTS_FOR_HOME)) {
            add(Trait.HOME);
        }
        // The string 'SET ' may begin a statement, while 'set' is only a value.
        if ((verb.is("set") || verb.is("reset")) && (at(i + 1).isName() || text.startsWith(" ", verb.end()))) {
            add(Trait.SETS_SETTING);
            int part = at(i + 1).is("local") || at(i + 1).is("session") ? i + 2 : i + 1;
            StringJoiner setting = new StringJoiner(".").add(at(part).value());
            for (; at(part + 1).is("."); part += 2) {
                setting.add(at(part + 2).value());
            }
            if (verb.is("set") && at(part).isName()) {
                setStatements.add(setting.toString());
            }
        }
    }

    private void name(int i) {
        String name = at(i).value();
        int start = i;
        while (at(start - 1).is(".")) {
            start -= 2;
        }
        String schema = start < i ? at(i - 2).value() : null;
        if (at(i + 1).is("(")) {
            call(schema, i);
        } else if (name.startsWith("pg_") && !name.equals("pg_catalog")) {
            add(Trait.HOME);
        } else if (schema != null) {
            implicitCalls.add(name);
        }
        if (SETTERS.contains(name)) {
            add(Trait.SETS_SETTING);
        }
        Token before = at(start - 1);
        if (before.is("::")
                || at(i + 1).is("%")
                || (at(i + 1).is(".") && at(i + 4).is("type"))) {
            relations.add(new Uses.Name(schema, name, Access.TYPE));
        } else if (before.isAny(BEFORE_A_RELATION) && !at(i + 1).is(".")) {
            boolean target = before.isAny(BEFORE_A_TARGET)
                    || at(start - 2).is("delete")
                    || (before.is("(") && at(start - 2).is("only"));
            relations.add(new Uses.Name(schema, name, target ? Access.WRITE : Access.READ));
        }
    }

    private void call(@Nullable String schema, int name) {
        int i = name + 2;
        int depth = 0;
        for (; at(i).isAny(BEFORE_A_CAST_STRING); i++) {
            depth += at(i).is("(") ? 1 : 0;
        }
        Token argument = at(i++);
        for (; at(i).is("::") || at(i).isName() || (depth > 0 && at(i).is(")")); i++) {
            depth -= at(i).is(")") ? 1 : 0;
        }
        boolean simple = depth == 0 && (at(i).is(")") || at(i).is(","));
        Span opening = new Span(
                at(schema == null ? name : name - 2).start(), at(name + 1).end());
        Uses.Call call = new Uses.Call(schema, at(name).value(), opening, argument, simple);
        calls.add(call);
        if (call.function().equals(SettingUses.READER)) {
            if (call.isComputed()) {
                add(Trait.READS_UNNAMED_SETTING);
            }
            if (call.literal().filter(SettingUses::isAlikeOnNodes).isEmpty()) {
                add(Trait.HOME);
            }
        }
    }

    private void add(Trait... traits) {
        reach = reach.plus(Reach.of(traits));
    }

    private Token at(int index) {
        return index >= 0 && index < tokens.size() ? tokens.get(index) : OUTSIDE;
    }
}
