package io.shardfold.internal.sql;

import io.shardfold.internal.sql.lex.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Edits to a text, all addressed by the offsets of the original.
 *
 * <p>A replacement hides the edits inside it, so the way to wrap an edited part is
 * {@code replace(span, "f(" + text(span) + ")")}. Of two replacements of one span the later wins, and replacements
 * must not overlap in part. Insertions at one offset keep their order, and lie outside a replacement that starts or
 * ends there. New text is put in as it is, so it needs spaces of its own next to a word.
 */
public final class Splice {
    private record Replacement(int end, String text) {}

    /** What starts at one offset. */
    private static final class Edits {
        private final StringBuilder inserted = new StringBuilder();
        private final List<Replacement> replacements = new ArrayList<>(1);
    }

    private final String original;
    private final NavigableMap<Integer, Edits> edits = new TreeMap<>();

    public Splice(String original) {
        this.original = original;
    }

    public Splice replace(Span span, String text) {
        if (span.start() == span.end()) {
            return insert(span.start(), text);
        }
        editsAt(span.start()).replacements.add(new Replacement(span.end(), text));
        return this;
    }

    /** Leaves a space, so that the neighbours stay two tokens. */
    public Splice remove(Span span) {
        return replace(span, " ");
    }

    public Splice insert(int offset, String text) {
        editsAt(offset).inserted.append(text);
        return this;
    }

    /** The whole text with its edits. */
    public String text() {
        return edits.isEmpty() ? original : text(new Span(0, original.length()));
    }

    /** A part of the text with the edits that lie within it, insertions at both of its ends included. */
    public String text(Span span) {
        StringBuilder result = new StringBuilder();
        int copied = span.start();
        for (var entry : edits.subMap(span.start(), true, span.end(), true).entrySet()) {
            int offset = entry.getKey();
            if (offset < copied) {
                continue;
            }
            result.append(original, copied, offset).append(entry.getValue().inserted);
            Replacement widest = new Replacement(offset, "");
            for (Replacement replacement : entry.getValue().replacements) {
                if (replacement.end >= widest.end && replacement.end <= span.end()) {
                    widest = replacement;
                }
            }
            result.append(widest.text);
            copied = widest.end;
        }
        return result.append(original, copied, span.end()).toString();
    }

    private Edits editsAt(int offset) {
        return edits.computeIfAbsent(offset, unused -> new Edits());
    }
}
