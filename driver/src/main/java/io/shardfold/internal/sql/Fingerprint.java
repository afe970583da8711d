package io.shardfold.internal.sql;

import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.sql.lex.Characters;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement taken apart into its constants and the rest, so that statements which differ only in constants can share a plan. */
final class Fingerprint {
    /** Converting a number takes quadratic time, so one longer than this stays in the fingerprint. */
    private static final int MAX_NUMBER_LENGTH = 200;

    /** Starts a marker. No text that reaches a server holds this character. */
    private static final char MARKER = '\0';

    private final List<Object> values = new ArrayList<>();
    private final List<Integer> starts = new ArrayList<>();
    private final String fingerprint;

    Fingerprint(Source source) {
        String text = source.canonical();
        // The name of a setting that only home can read gives its statement another plan than other names do.
        List<Token> kept = source.mentions(SettingUses.READER)
                ? source.uses()
                        .settingsRead()
                        .filter(name -> !SettingUses.isAlikeOnNodes(name.value()))
                        .toList()
                : List.of();
        StringBuilder shape = new StringBuilder(text.length() + 8);
        int copied = 0;
        for (Token token : source.tokens()) {
            Object value = kept.contains(token) ? null : valueOf(token);
            if (value != null) {
                shape.append(text, copied, token.start()).append(MARKER).append(kindOf(value));
                copied = token.end();
                values.add(value);
                starts.add(token.start());
            }
        }
        fingerprint =
                copied == 0 ? text : shape.append(text, copied, text.length()).toString();
    }

    String fingerprint() {
        return fingerprint;
    }

    List<Object> values() {
        return Collections.unmodifiableList(values);
    }

    int indexIn(Span span) {
        int found = Collections.binarySearch(starts, span.start());
        int index = found >= 0 ? found : -found - 1;
        return index < starts.size() && starts.get(index) < span.end() ? index : -1;
    }

    private static @Nullable Object valueOf(Token token) {
        return switch (token.kind()) {
            case STRING -> token.value();
            case NUMBER -> number(token.value());
            default -> null;
        };
    }

    /** Null for a number that stays in the fingerprint. */
    static @Nullable Object number(String text) {
        if (text.length() > MAX_NUMBER_LENGTH) {
            return null;
        }
        if (isSmallInteger(text)) {
            return Long.valueOf(text);
        }
        try {
            BigDecimal number = new BigDecimal(text);
            boolean integer =
                    number.scale() == 0 && !text.endsWith(".") && text.indexOf('e') < 0 && text.indexOf('E') < 0;
            if (integer && (number.precision() < 19 || number.toBigInteger().bitLength() < Long.SIZE)) {
                return number.longValue();
            }
            return Math.abs((long) number.scale()) > MAX_NUMBER_LENGTH ? null : number;
        } catch (NumberFormatException exponentTooLarge) {
            return null;
        }
    }

    private static boolean isSmallInteger(String text) {
        boolean digits = text.length() < 19;
        for (int i = 0; digits && i < text.length(); i++) {
            digits = Characters.isDigit(text.charAt(i));
        }
        return digits;
    }

    private static char kindOf(Object value) {
        if (value instanceof Long integer) {
            return integer <= Integer.MAX_VALUE ? 'i' : 'l';
        }
        return value instanceof String ? 's' : 'n';
    }
}
