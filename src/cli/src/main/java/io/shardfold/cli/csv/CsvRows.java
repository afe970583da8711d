package io.shardfold.cli.csv;

import io.shardfold.cli.text.Amounts;
import io.shardfold.cli.text.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.text.Normalizer;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The rows below a file's header, each as one value for every column that the header names. */
final class CsvRows {
    record Row(long line, List<@Nullable String> values) {}

    private static final int SAMPLE = 1 << 16;

    private final TextFile file;
    private final Notation notation;
    private final Header header;
    /** By the position of the cell in a row. */
    private final Map<Integer, TargetColumn> columns = new LinkedHashMap<>();

    private final List<String> notes = new ArrayList<>();
    private final Set<TargetColumn> columnsWithLookalikes = new HashSet<>();
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;

    CsvRows(TextFile file, List<TargetColumn> table, Notation notation, boolean skipUnknown) throws IOException {
        this.file = file;
        this.notation = notation;
        String start = file.peek(SAMPLE);
        this.header = Header.find(start, table).orElseThrow(() -> noHeader(start, table));
        if (header.line() > 1) {
            notes.add("Skipped " + Amounts.count(header.line() - 1L, "line") + " above the header.");
        }
        matchColumns(table, skipUnknown);
        IOUtils.skipFully(file.reader(), header.offset());
        this.parser =
                CSVParser.parse(file.reader(), Header.format(header.delimiter()).get());
        this.records = parser.iterator();
        nextRecord();
    }

    List<TargetColumn> columns() {
        return List.copyOf(columns.values());
    }

    /** What was left out of the file, and what may surprise in it. */
    List<String> notes() {
        return notes;
    }

    /** The next rows that are not empty; none at the end of the file. */
    List<Row> next(int limit) throws IOException {
        List<Row> rows = new ArrayList<>();
        while (rows.size() < limit) {
            long line = nextLine();
            CSVRecord cells = nextRecord();
            if (cells == null) {
                break;
            }
            if (!cells.stream().allMatch(CsvRows::isEmpty)) {
                rows.add(read(cells.toList(), line));
            }
        }
        return rows;
    }

    IOException problem(long line, String message) {
        return new IOException("%s, line %d: %s".formatted(file.name(), line, message));
    }

    private IOException noHeader(String start, List<TargetColumn> table) {
        if (start.isBlank()) {
            return new IOException(file.name() + " is empty");
        }
        if (start.contains("\0")) {
            return new IOException(
                    file.name() + " is not CSV, or is UTF-16 without a byte-order mark. Save it as CSV in UTF-8.");
        }
        return new IOException(file.name() + " has no header that names the table's columns: " + names(table));
    }

    private void matchColumns(List<TargetColumn> table, boolean skipUnknown) throws IOException {
        List<String> unknown = new ArrayList<>();
        for (int i = 0; i < header.headings().size(); i++) {
            String heading = header.headings().get(i);
            Optional<TargetColumn> column = TargetColumn.named(heading, table);
            if (column.isPresent() && columns.containsValue(column.get())) {
                throw problem(header.line(), "the header names " + column.get().name() + " twice");
            } else if (column.isPresent()) {
                columns.put(i, column.get());
            } else if (!heading.isEmpty()) {
                unknown.add(heading);
            }
        }
        if (unknown.isEmpty()) {
            return;
        }
        // While a column of the table is still unfilled, an unknown heading may be a misspelling of it.
        List<TargetColumn> unfilled =
                table.stream().filter(column -> !columns.containsValue(column)).toList();
        if (!unfilled.isEmpty() && !skipUnknown) {
            throw problem(
                    header.line(),
                    "the table has no column %s, and the file has no %s. Fix the header, or pass --skip-unknown."
                            .formatted(String.join(", ", unknown), names(unfilled)));
        }
        notes.add("Left out what the table has no column for: " + String.join(", ", unknown) + ".");
    }

    private Row read(List<@Nullable String> cells, long line) throws IOException {
        List<String> headings = header.headings();
        for (int i = 0; i < cells.size(); i++) {
            if (!isEmpty(cells.get(i))
                    && (i >= headings.size() || headings.get(i).isEmpty())) {
                throw problem(
                        line,
                        "\"%s\" has no heading above it. A value that holds the separator needs quotes."
                                .formatted(cells.get(i)));
            }
        }
        List<@Nullable String> values = new ArrayList<>();
        for (Map.Entry<Integer, TargetColumn> column : columns.entrySet()) {
            if (column.getKey() >= cells.size()) {
                throw problem(
                        line, "the row ends before column " + column.getValue().name());
            }
            values.add(value(cells.get(column.getKey()), column.getValue(), line));
        }
        return new Row(line, values);
    }

    private @Nullable String value(@Nullable String cell, TargetColumn column, long line) throws IOException {
        // As in COPY, "" is an empty string and not NULL, unless the file quotes everything and so cannot tell them
        // apart.
        if (cell == null || (cell.isEmpty() && header.quoted())) {
            return null;
        }
        if (cell.contains("\0")) {
            throw problem(line, "column " + column.name() + " holds a NUL character, which PostgreSQL cannot store");
        }
        if (column.kind() == TargetColumn.Kind.TEXT && hasLookalikes(cell) && columnsWithLookalikes.add(column)) {
            notes.add(
                    "Column %s has no-break spaces or detached accents, first on line %d. They are stored as they are, and do not equal typed text."
                            .formatted(column.name(), line));
        }
        try {
            return notation.read(cell, column);
        } catch (ParseException e) {
            throw problem(line, "\"%s\" in column %s %s.".formatted(cell, column.name(), e.getMessage()));
        }
    }

    private @Nullable CSVRecord nextRecord() throws IOException {
        long line = nextLine();
        try {
            return records.hasNext() ? records.next() : null;
        } catch (UncheckedIOException e) {
            IOException cause = Objects.requireNonNull(e.getCause());
            throw cause instanceof CSVException
                    ? problem(line, "a quote is not closed, or text follows it. Write a quote inside quotes as two.")
                    : file.explain(cause);
        }
    }

    private long nextLine() {
        return header.line() + parser.getCurrentLineNumber();
    }

    private static boolean hasLookalikes(String text) {
        return text.indexOf('\u00A0') >= 0 || !Normalizer.isNormalized(text, Normalizer.Form.NFC);
    }

    private static boolean isEmpty(@Nullable String cell) {
        return cell == null || cell.isBlank();
    }

    private static String names(List<TargetColumn> columns) {
        return columns.stream().map(TargetColumn::name).collect(Collectors.joining(", "));
    }
}
