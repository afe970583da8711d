package io.shardfold.cli;

import io.shardfold.cli.text.Amounts;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jline.utils.AttributedString;
import org.jspecify.annotations.Nullable;

/** Rows for people or programs to read. A cell is a {@link BigDecimal}, a {@link Boolean}, a string or null. */
record Grid(List<String> columns, List<List<@Nullable Object>> rows) {
    private static final Set<Integer> NUMBER_TYPES =
            Set.of(Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.NUMERIC, Types.REAL, Types.DOUBLE);
    private static final Pattern FINITE = Pattern.compile("-?\\d+(\\.\\d+)?");

    static Grid query(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return read(statement.executeQuery(sql));
        }
    }

    static Grid read(ResultSet result) throws SQLException {
        ResultSetMetaData shape = result.getMetaData();
        List<String> columns = new ArrayList<>();
        for (int i = 1; i <= shape.getColumnCount(); i++) {
            columns.add(shape.getColumnLabel(i));
        }
        List<List<@Nullable Object>> rows = new ArrayList<>();
        while (result.next()) {
            List<@Nullable Object> row = new ArrayList<>();
            for (int i = 1; i <= columns.size(); i++) {
                row.add(cell(result.getString(i), shape.getColumnType(i)));
            }
            rows.add(row);
        }
        return new Grid(columns, rows);
    }

    private static @Nullable Object cell(@Nullable String text, int type) {
        if (text != null && NUMBER_TYPES.contains(type) && FINITE.matcher(text).matches()) {
            return new BigDecimal(text);
        }
        boolean truthValue = type == Types.BIT && ("t".equals(text) || "f".equals(text));
        return truthValue ? Boolean.valueOf("t".equals(text)) : text;
    }

    /** The values of a column of whole numbers, without its nulls. */
    LongStream numbers(String column) {
        int index = columns.indexOf(column);
        return rows.stream().map(row -> row.get(index)).filter(Objects::nonNull).mapToLong(cell -> ((Number) cell)
                .longValue());
    }

    /** The rows that have this value in a column. */
    Grid where(String column, String value) {
        int index = columns.indexOf(column);
        return new Grid(
                columns,
                rows.stream().filter(row -> value.equals(row.get(index))).toList());
    }

    /** Turns a column of bytes into one named size, with units. */
    Grid withSizes(String column) {
        int index = columns.indexOf(column);
        List<List<@Nullable Object>> readable = new ArrayList<>();
        for (List<@Nullable Object> row : rows) {
            List<@Nullable Object> copy = new ArrayList<>(row);
            copy.set(index, row.get(index) instanceof Number bytes ? Amounts.size(bytes.longValue()) : null);
            readable.add(copy);
        }
        return new Grid(
                columns.stream()
                        .map(name -> name.equals(column) ? "size" : name)
                        .toList(),
                readable);
    }

    /** Each row as a map, for JSON. A repeated column name gets the column's position appended. */
    List<Map<String, @Nullable Object>> objects() {
        List<Map<String, @Nullable Object>> objects = new ArrayList<>();
        for (List<@Nullable Object> row : rows) {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            for (int i = 0; i < columns.size(); i++) {
                String name = columns.get(i);
                object.put(object.containsKey(name) ? name + "_" + (i + 1) : name, row.get(i));
            }
            objects.add(object);
        }
        return objects;
    }

    /** Aligned columns under a header, as psql prints them. */
    String text() {
        int[] widths = columns.stream().mapToInt(Grid::width).toArray();
        for (List<@Nullable Object> row : rows) {
            Arrays.setAll(widths, i -> Math.max(widths[i], width(shown(row.get(i)))));
        }
        StringJoiner lines = new StringJoiner("\n");
        lines.add(line(new ArrayList<@Nullable Object>(columns), widths));
        lines.add(IntStream.of(widths).mapToObj(width -> "-".repeat(width + 2)).collect(Collectors.joining("+")));
        rows.forEach(row -> lines.add(line(row, widths)));
        return lines.toString();
    }

    private static String line(List<@Nullable Object> cells, int[] widths) {
        StringJoiner line = new StringJoiner(" | ", " ", "");
        for (int i = 0; i < widths.length; i++) {
            String text = shown(cells.get(i));
            String padding = " ".repeat(Math.max(0, widths[i] - width(text)));
            line.add(cells.get(i) instanceof Number ? padding + text : text + padding);
        }
        return line.toString().stripTrailing();
    }

    /** Control characters are spelled out, so that data can neither break the layout nor steer the terminal. */
    private static String shown(@Nullable Object cell) {
        String text = cell instanceof BigDecimal number ? number.toPlainString() : Objects.toString(cell, "");
        return text.replace("\n", "\\n").replace("\t", "\\t").replaceAll("\\p{Cc}", "\uFFFD");
    }

    private static int width(String text) {
        return new AttributedString(text).columnLength();
    }
}
