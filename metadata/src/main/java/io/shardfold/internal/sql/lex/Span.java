package io.shardfold.internal.sql.lex;

/** A range of a statement's canonical text, from {@code start} up to but not including {@code end}. */
public record Span(int start, int end) {
    public String in(String text) {
        return text.substring(start, end);
    }

    public boolean contains(Span other) {
        return start <= other.start && other.end <= end;
    }

    /** From the start of this span to the end of the other. */
    public Span through(Span other) {
        return new Span(start, other.end);
    }
}
