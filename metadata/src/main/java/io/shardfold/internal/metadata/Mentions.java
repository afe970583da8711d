package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.Words.Kind;
import io.shardfold.internal.metadata.Words.Word;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What one piece of stored code mentions. It errs towards too much: a column that is named like a table may count as
 * the table, which costs a refusal, while a table that was missed would be read in part.
 */
final class Mentions {
    enum Use {
        READ,
        WRITE,
        /** Only its row type or a column's type: {@code t%ROWTYPE}, {@code t.c%TYPE} or {@code ::t}. */
        TYPE
    }

    /** A name that may be a relation's. */
    record Name(@Nullable String schema, String name, Use use) {}

    private static final Set<String> BEFORE_A_RELATION =
            Set.of("from", "join", "into", "update", "table", "only", "using", "truncate", "lock", "copy", ",", "(");
    private static final Set<String> BEFORE_A_TARGET = Set.of("into", "update", "truncate", "table", "only", "copy");
    private static final Set<String> BEFORE_A_STATEMENT = Set.of(";", "begin", "then", "else", "loop");
    private static final Set<String> STATEMENTS_FOR_HOME =
            Set.of("notify", "listen", "unlisten", "set", "reset", "create", "refresh", "truncate");
    private static final Set<String> SCHEMA_CHANGES = Set.of("create", "alter", "drop", "grant", "revoke");
    private static final Pattern DDL_TEXT = Pattern.compile(
            "\\s*(%s)\\s+(?!\\s|temp\\b|temporary\\b)".formatted(String.join("|", SCHEMA_CHANGES)),
            Pattern.CASE_INSENSITIVE);
    private static final Set<String> CLOCK_LITERALS = Set.of("now", "today", "tomorrow", "yesterday");

    final List<Name> names = new ArrayList<>();
    final Set<String> calls = new HashSet<>();
    final Set<String> operators = new HashSet<>();

    /** Names after a dot. {@code row.f} calls {@code f(row)} if there is such a function. */
    final Set<String> fields = new HashSet<>();

    /** What its syntax alone touches. */
    Reach reach = Reach.NOTHING;

    Mentions(String code) {
        Words words = new Words(code);
        boolean quotesDdl = false;
        for (int i = 0; i < words.size(); i++) {
            Word word = words.get(i);
            if (word.isName()) {
                readSyntax(words, i);
                readName(words, i);
            } else if (word.kind() == Kind.SYMBOL) {
                operators.add(word.text());
            } else if (CLOCK_LITERALS.contains(word.text().strip().toLowerCase(Locale.ROOT))) {
                reach = reach.plus(Reach.CLOCK);
            } else {
                quotesDdl |= DDL_TEXT.matcher(word.text()).lookingAt();
            }
        }
        if (quotesDdl && reach.dynamic()) {
            reach = reach.plus(Reach.DDL);
        }
    }

    private void readSyntax(Words words, int i) {
        Word word = words.get(i);
        Word before = words.get(i - 1);
        if (word.kind() != Kind.BARE || before.is(".")) {
            return;
        }
        String text = word.text();
        boolean startsStatement = BEFORE_A_STATEMENT.contains(before.text());
        // Escapes can spell any name, so U&"..." hides as much as a string does.
        boolean escapedName =
                text.equals("u") && words.get(i + 1).is("&") && words.get(i + 2).kind() == Kind.QUOTED;
        if (text.equals("execute")
                || escapedName
                || (startsStatement && text.equals("do") && !words.get(i + 1).is("nothing"))) {
            reach = reach.plus(Reach.DYNAMIC);
        } else if (startsStatement
                && SCHEMA_CHANGES.contains(text)
                && !words.get(i + 1).is("temp")
                && !words.get(i + 1).is("temporary")) {
            reach = reach.plus(Reach.DDL);
        } else if (startsStatement && STATEMENTS_FOR_HOME.contains(text)) {
            reach = reach.plus(Reach.HOME);
        } else if (text.equals("information_schema") || (text.startsWith("reg") && before.is(":"))) {
            reach = reach.plus(text.startsWith("reg") ? BuiltIns.reach(text) : Reach.HOME);
        } else {
            reach = reach.plus(BuiltIns.KEYWORDS.getOrDefault(text, Reach.NOTHING));
        }
    }

    /** Whether an argument is one string, cast or not, that names a setting which the nodes have as home does. */
    private static boolean namesSettingOfNodes(Words words, int start) {
        int i = start;
        while (words.get(i).is("(")) {
            i++;
        }
        Word name = words.get(i++);
        int depth = i - 1 - start;
        while (words.get(i).is(":") || words.get(i).isName() || (words.get(i).is(")") && depth-- > 0)) {
            i++;
        }
        return name.kind() == Kind.STRING
                && (words.get(i).is(")") || words.get(i).is(","))
                && SettingUses.isAlikeOnNodes(name.text());
    }

    private void readName(Words words, int i) {
        String name = words.get(i).text();
        boolean qualified = words.get(i - 1).is(".");
        if (words.get(i + 1).is("(")) {
            calls.add(name);
            if (name.equals(SettingUses.READER) && !namesSettingOfNodes(words, i + 2)) {
                reach = reach.plus(Reach.HOME);
            }
        } else if (name.startsWith("pg_") && !name.equals("pg_catalog")) {
            reach = reach.plus(Reach.HOME);
        } else if (qualified) {
            fields.add(name);
        }
        int start = i;
        while (words.get(start - 1).is(".")) {
            start -= 2;
        }
        String schema = qualified ? words.get(i - 2).text() : null;
        Word before = words.get(start - 1);
        if (before.is(":")
                || words.get(i + 1).is("%")
                || (words.get(i + 1).is(".") && words.get(i + 4).is("type"))) {
            names.add(new Name(schema, name, Use.TYPE));
        } else if (BEFORE_A_RELATION.contains(before.text())
                && !words.get(i + 1).is(".")) {
            boolean target = BEFORE_A_TARGET.contains(before.text())
                    || words.get(start - 2).is("delete");
            names.add(new Name(schema, name, target ? Use.WRITE : Use.READ));
        }
    }
}
