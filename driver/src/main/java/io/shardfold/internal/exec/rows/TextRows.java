package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Rows on their way from one server to another through the client. They are read as text, and go on as one
 * {@link TextArray} for each column.
 */
public final class TextRows implements AutoCloseable {
    /** For the first fetch. The later ones go by the width of the rows so far. */
    public static final int FETCH_SIZE = 500;

    private static final long BYTES_IN_A_FETCH = Math.min(Runtime.getRuntime().maxMemory() / 100, 4 << 20);
    private static final int MOST_IN_A_FETCH = 10_000;
    private static final int ROWS_BETWEEN_SAMPLES = 64;

    private static final int BYTES_PER_VALUE = 48;

    private final Result result;
    private final Result.Order cursor;
    private final XmlText xml;
    private final int width;
    private boolean exhausted;
    private long rowsRead;
    private long sampledBytes;

    public TextRows(Result result) throws SQLException {
        this.result = result;
        this.cursor = result.cursor();
        this.xml = new XmlText(ServerColumn.of(result.parts().get(0).getMetaData()));
        this.width = xml.columns().size();
    }

    /** The options for a query whose rows are to be read here. Only the locks of a first fetch are taken in a safe order. */
    public static ResultOptions streaming(Source query) {
        return ResultOptions.asText(query.cursor().skipTo("for") ? MOST_IN_A_FETCH : FETCH_SIZE);
    }

    /** Rows that will go on to a server, so that their text must be exact. */
    public static TextRows exact(Result result, StatementContext context) throws SQLException {
        return exact(result, context.roundsFloats());
    }

    static TextRows exact(Result result, boolean roundsFloats) throws SQLException {
        if (roundsFloats) {
            FloatText.refuse(result);
        }
        try {
            TextRows rows = new TextRows(result);
            rows.xml.requireCompanions();
            return rows;
        } catch (SQLException e) {
            result.close();
            throw e;
        }
    }

    /** Reads such rows whole, and closes their result. */
    public static List<@Nullable String[]> readAll(Result result, StatementContext context) throws SQLException {
        try (TextRows rows = exact(result, context)) {
            return rows.rest(context.settings());
        }
    }

    /** All rows that are left, which must fit the limit on what the client holds. */
    public List<@Nullable String[]> rest(Settings settings) throws SQLException {
        List<@Nullable String[]> rows = next(settings.mostBytesToHold());
        if (!exhausted) {
            throw tooManyToHold();
        }
        return rows;
    }

    public static SQLException tooManyToHold() {
        return Errors.server(
                "54000",
                "this statement must hold more rows in the client than an eighth of its heap, or %s, allows"
                        .formatted(DriverProperty.MAX_STAGED_BYTES.key()),
                "Let each statement work on fewer rows, or raise that limit.");
    }

    /** The next rows, for a caller that keeps them elsewhere. */
    public List<@Nullable String[]> nextFew() throws SQLException {
        return next(TextChunk.USUAL_BYTES);
    }

    /** The next rows, up to about so many bytes. */
    public List<@Nullable String[]> next(long bytes) throws SQLException {
        List<@Nullable String[]> rows = new ArrayList<>();
        for (long held = 0; held <= bytes; ) {
            @Nullable String[] row = next();
            if (row == null) {
                break;
            }
            rows.add(row);
            held += heapOf(row);
        }
        return rows;
    }

    static long heapOf(@Nullable String[] row) {
        return TextChunk.bytesOf(row) + (long) BYTES_PER_VALUE * Math.max(1, row.length);
    }

    int width() {
        return width;
    }

    /** The next row, or null after the last. */
    public @Nullable String @Nullable [] next() throws SQLException {
        ResultSet part = exhausted ? null : cursor.next();
        if (part == null) {
            exhausted = true;
            return null;
        }
        @Nullable String[] row = new String[width];
        for (int i = 0; i < width; i++) {
            row[i] = xml.read(part, i);
        }
        if (rowsRead++ % ROWS_BETWEEN_SAMPLES == 0) {
            fitFetches(row);
        }
        return row;
    }

    /** Follows an average in which each sample counts for an eighth. */
    private void fitFetches(@Nullable String[] sample) throws SQLException {
        sampledBytes = sampledBytes == 0 ? heapOf(sample) : (7 * sampledBytes + heapOf(sample)) / 8;
        int rows = (int) Math.max(1, Math.min(BYTES_IN_A_FETCH / sampledBytes, MOST_IN_A_FETCH));
        for (ResultSet part : result.parts()) {
            if (part.getFetchSize() > 0) {
                part.setFetchSize(rows);
            }
        }
    }

    /**
     * The type of each column as SQL, or null for an anonymous record. That is what a ROW becomes in a query of its own,
     * while in an INSERT it takes the type of its column.
     */
    public List<@Nullable String> types() throws SQLException {
        ResultSet rows = result.parts().get(0);
        int[] oids = xml.columns().stream().mapToInt(ServerColumn::typeOid).toArray();
        String sql = """
                SELECT CASE WHEN typtype <> 'p' THEN pg_catalog.format_type(t.oid, -1) END
                FROM unnest(?::int[]) WITH ORDINALITY u (type, n) JOIN pg_catalog.pg_type t ON t.oid = u.type::oid ORDER BY n""";
        // Servers number their own types differently, so we ask the one that gave the rows.
        List<@Nullable String> types = new ArrayList<>();
        Rows.query(rows.getStatement().getConnection(), sql, row -> types.add(row.getString(1)), (Object) oids);
        return types;
    }

    public boolean exhausted() {
        return exhausted;
    }

    @Override
    public void close() throws SQLException {
        result.close();
    }

    /** Does all that assigning to the column does, except what can reject a value: its length limit and its domain. */
    public static String cast(String value, Column column) {
        return "CAST(%s AS %s)".formatted(value, column.plainType());
    }

    /** The same for the text of one of the column's values. */
    public static String read(String text, Column column) {
        return SqlText.read(text, column.plainType());
    }

    /** The name in {@link #unnest} of a column, counted from 0. */
    public static String column(int position) {
        return "shardfold_row.shardfold_" + position;
    }

    /** The name in {@link #unnest} of the row's number, counted from 1. */
    public static final String NUMBER = "shardfold_row.shardfold_number";

    /** The columns of {@link #unnest} as a select list, each with the type of the column that it is for. */
    public static String castAll(List<Column> columns) {
        return SqlText.list(columns.size(), i -> read(column(i), columns.get(i)));
    }

    /** One value of each row. */
    public static List<@Nullable String> values(List<@Nullable String[]> rows, int position) {
        return rows.stream().<@Nullable String>map(row -> row[position]).toList();
    }

    /** A query whose rows come as text. */
    public static Request query(String sql, List<Parameter> parameters) {
        return new Request(Source.canonical(sql), parameters, ResultOptions.asText(0));
    }

    /** A statement with the parameters and options of a model, which reads the rows. {@code sql} is given their entry for FROM. */
    public static Request statement(
            Request model, List<@Nullable String[]> rows, int width, UnaryOperator<String> sql) {
        List<Parameter> parameters = new ArrayList<>(model.parameters());
        Source source = Source.canonical(sql.apply(unnest(rows, width, parameters)));
        return new Request(source, parameters, model.options());
    }

    /** The same with no other parameters. */
    public static Request statement(List<@Nullable String[]> rows, int width, UnaryOperator<String> sql) {
        List<Parameter> parameters = new ArrayList<>();
        return query(sql.apply(unnest(rows, width, parameters)), parameters);
    }

    /** An entry for FROM that yields the rows, in order. Adds their arrays to the parameters. */
    public static String unnest(List<@Nullable String[]> rows, int width, List<Parameter> parameters) {
        return unnest(columns(rows, width), parameters);
    }

    static List<Parameter> columns(List<@Nullable String[]> rows, int width) {
        return IntStream.range(0, width)
                .<Parameter>mapToObj(i -> TextArray.of(values(rows, i)))
                .toList();
    }

    static String unnest(List<Parameter> columns, List<Parameter> parameters) {
        int first = parameters.size() + 1;
        parameters.addAll(columns);
        return "unnest(%s) WITH ORDINALITY shardfold_row (%s, shardfold_number)"
                .formatted(
                        SqlText.list(columns.size(), i -> "CAST($" + (first + i) + " AS text[])"),
                        SqlText.list(columns.size(), i -> "shardfold_" + i));
    }

    /** The rows of each node, in their order. Nodes come by id, so that all clients take them in the same order. */
    public static <T> Map<Node, List<T>> byNode(List<T> rows, List<Node> owners) {
        Map<Node, List<T>> groups = new TreeMap<>(Comparator.comparingInt(Node::id));
        for (int i = 0; i < rows.size(); i++) {
            groups.computeIfAbsent(owners.get(i), node -> new ArrayList<>()).add(rows.get(i));
        }
        return groups;
    }
}
