package io.shardfold.cli.csv;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;

/**
 * The row of a file that names its columns.
 *
 * @param offset where the row starts, in characters
 * @param quoted whether its first cell is in quotes, as it is when a program quotes every cell
 */
record Header(char delimiter, int offset, int line, boolean quoted, List<String> headings) {
    private static final List<Character> DELIMITERS = List.of(',', ';', '\t', '|');
    private static final int ROWS_TO_SEARCH = 30;

    /**
     * Tries each delimiter on the first rows, and takes the row that names the most columns. It must name two, or be
     * half names, or else a file without a header could lose its rows down to one that happens to hold a column's name.
     */
    static Optional<Header> find(String start, List<TargetColumn> columns) throws IOException {
        Header best = null;
        for (char delimiter : DELIMITERS) {
            for (Header row : candidates(start, delimiter)) {
                long known = row.known(columns);
                long cells = row.headings.stream()
                        .filter(heading -> !heading.isEmpty())
                        .count();
                boolean plausible = 2 * known >= cells || known >= Math.min(2, columns.size());
                if (plausible && known > (best == null ? 0 : best.known(columns))) {
                    best = row;
                }
            }
        }
        return Optional.ofNullable(best);
    }

    /** An empty cell without quotes reads as null. */
    static CSVFormat.Builder format(char delimiter) {
        return CSVFormat.RFC4180
                .builder()
                .setDelimiter(delimiter)
                .setIgnoreSurroundingSpaces(true)
                .setNullString("")
                .setQuoteMode(QuoteMode.ALL_NON_NULL);
    }

    private static List<Header> candidates(String start, char delimiter) throws IOException {
        // A title may hold stray quotes, and the sample may end inside a cell.
        CSVFormat lenient =
                format(delimiter).setTrailingData(true).setLenientEof(true).get();
        try (CSVParser parser = CSVParser.parse(start, lenient)) {
            return parser.stream()
                    .limit(ROWS_TO_SEARCH)
                    .map(row -> of(row, start, delimiter))
                    .toList();
        }
    }

    private static Header of(CSVRecord row, String start, char delimiter) {
        int offset = (int) row.getCharacterPosition();
        return new Header(
                delimiter,
                offset,
                (int) start.substring(0, offset).lines().count() + 1,
                start.startsWith("\"", offset),
                row.stream().map(cell -> Objects.toString(cell, "").strip()).toList());
    }

    private long known(List<TargetColumn> columns) {
        return headings.stream()
                .flatMap(heading -> TargetColumn.named(heading, columns).stream())
                .distinct()
                .count();
    }
}
