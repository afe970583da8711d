package io.shardfold.internal.metadata;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stored SQL or PL/pgSQL cut into words: enough to see which names it uses, without understanding it. */
final class Words {
    enum Kind {
        /** A keyword or a name without quotes, folded to lower case. */
        BARE,
        QUOTED,
        STRING,
        SYMBOL
    }

    record Word(Kind kind, String text) {
        boolean isName() {
            return kind == Kind.BARE || kind == Kind.QUOTED;
        }

        /** Whether it is this keyword or symbol. */
        boolean is(String syntax) {
            return (kind == Kind.BARE || kind == Kind.SYMBOL) && text.equals(syntax);
        }
    }

    private static final Word BOUNDARY = new Word(Kind.SYMBOL, ";");
    private static final String OPERATOR_CHARACTERS = "+-*/<>=~!@#%^&|`?";
    private static final Pattern DOLLAR_TAG = Pattern.compile("\\$(?:[\\p{L}_][\\p{L}\\d_]*)?\\$");

    private final List<Word> words = new ArrayList<>();
    private final String code;
    private int at;

    Words(String code) {
        this.code = code;
        while (at < code.length()) {
            readWord();
        }
    }

    int size() {
        return words.size();
    }

    /** Before the first word and after the last, there are semicolons. */
    Word get(int index) {
        return index < 0 || index >= words.size() ? BOUNDARY : words.get(index);
    }

    private void readWord() {
        char first = code.charAt(at);
        if (code.startsWith("--", at)) {
            while (at < code.length() && code.charAt(at) != '\n' && code.charAt(at) != '\r') {
                at++;
            }
        } else if (code.startsWith("/*", at)) {
            skipBlockComment();
        } else if (first == '"') {
            words.add(new Word(Kind.QUOTED, quoted(false)));
        } else if (first == '\'') {
            words.add(new Word(Kind.STRING, quoted(get(size() - 1).is("e") && isNamePart(code.charAt(at - 1)))));
        } else if (first == '$') {
            readDollar();
        } else if (isNamePart(first)) {
            readName();
        } else if (OPERATOR_CHARACTERS.indexOf(first) >= 0) {
            readOperator();
        } else {
            if (first > ' ') {
                words.add(new Word(Kind.SYMBOL, String.valueOf(first)));
            }
            at++;
        }
    }

    private void skipBlockComment() {
        int depth = 0;
        do {
            int step = code.startsWith("/*", at) ? 1 : code.startsWith("*/", at) ? -1 : 0;
            depth += step;
            at += step == 0 ? 1 : 2;
        } while (depth > 0 && at < code.length());
    }

    private String quoted(boolean backslashEscapes) {
        char quote = code.charAt(at++);
        StringBuilder text = new StringBuilder();
        while (at < code.length()) {
            char next = code.charAt(at++);
            boolean escape =
                    next == quote ? code.startsWith(String.valueOf(quote), at) : backslashEscapes && next == '\\';
            if (escape && at < code.length()) {
                text.append(code.charAt(at++));
            } else if (next == quote) {
                break;
            } else {
                text.append(next);
            }
        }
        return text.toString();
    }

    private void readDollar() {
        Matcher tag = DOLLAR_TAG.matcher(code).region(at, code.length());
        int end = tag.lookingAt() ? code.indexOf(tag.group(), tag.end()) : -1;
        if (end < 0) {
            at++;
            return;
        }
        words.add(new Word(Kind.STRING, code.substring(tag.end(), end)));
        at = end + tag.group().length();
    }

    private void readName() {
        StringBuilder name = new StringBuilder();
        for (; at < code.length() && isNamePart(code.charAt(at)); at++) {
            char next = code.charAt(at);
            name.append(next < 128 ? Character.toLowerCase(next) : next);
        }
        words.add(new Word(Kind.BARE, name.toString()));
    }

    private void readOperator() {
        int start = at;
        while (at < code.length()
                && OPERATOR_CHARACTERS.indexOf(code.charAt(at)) >= 0
                && !code.startsWith("--", at)
                && !code.startsWith("/*", at)) {
            at++;
        }
        words.add(new Word(Kind.SYMBOL, code.substring(start, at)));
    }

    private static boolean isNamePart(char c) {
        return c >= 128 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
    }
}
