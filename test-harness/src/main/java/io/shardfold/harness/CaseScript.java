package io.shardfold.harness;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A test written as SQL. A statement ends with a semicolon at the end of a line, and comments of the form
 * {@code -- note: text} above it say what is expected beyond the right answer.
 */
public record CaseScript(List<Case> cases) {
    private static final Pattern NOTE = Pattern.compile("-- (case|plain|fails|nodes|rows|unsent|explain): (.*)");

    /** What a comment can say about the statement below it. */
    public enum Note {
        /** Starts a case with this name. */
        CASE,
        /** What the unsharded database runs instead, or {@code nothing}. */
        PLAIN,
        /** The statement fails with this SQLSTATE (a prefix, or {@code any}) and with these words in its message. */
        FAILS,
        /** At most this many nodes get SQL that names a table or view of the script. */
        NODES,
        /** The nodes send back at most this many rows in all. */
        ROWS,
        /** No node gets SQL that holds this text. */
        UNSENT,
        /** EXPLAIN of the statement holds each of these words, and none of those that start with {@code !}. */
        EXPLAIN
    }

    /** One statement, and the line on which it ends. */
    public record Step(int line, String sql, Map<Note, String> notes) {
        public Optional<String> note(Note note) {
            return Optional.ofNullable(notes.get(note));
        }
    }

    /** Statements that pass or fail together. */
    public record Case(String name, List<Step> steps) {}

    public static CaseScript parse(String text) {
        List<Case> cases = new ArrayList<>();
        for (Step step : steps(text.lines().toList())) {
            if (cases.isEmpty() || step.note(Note.CASE).isPresent()) {
                cases.add(new Case(step.note(Note.CASE).orElse("setup"), new ArrayList<>()));
            }
            cases.get(cases.size() - 1).steps().add(step);
        }
        return new CaseScript(cases);
    }

    private static List<Step> steps(List<String> lines) {
        List<Step> steps = new ArrayList<>();
        Map<Note, String> notes = new EnumMap<>(Note.class);
        String sql = "";
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            Matcher note = NOTE.matcher(line);
            if (sql.isEmpty() && note.matches()) {
                Note kind = Note.valueOf(note.group(1).toUpperCase(Locale.ROOT));
                notes.merge(kind, note.group(2).strip(), (first, more) -> first + " " + more);
            } else if (!sql.isEmpty() || !(line.isBlank() || line.startsWith("--"))) {
                sql += line + "\n";
            }
            if (SqlText.isComplete(sql)) {
                steps.add(new Step(i + 1, sql.substring(0, sql.lastIndexOf(';')), Map.copyOf(notes)));
                notes.clear();
                sql = "";
            }
        }
        if (!sql.isEmpty()) {
            throw new IllegalArgumentException("the script ends inside this statement: "
                    + sql.lines().findFirst().orElse(""));
        }
        return steps;
    }
}
