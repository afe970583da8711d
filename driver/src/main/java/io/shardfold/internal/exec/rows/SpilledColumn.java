package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** In place of a {@link TextArray}, one column of a stage that is on disk. Only {@link SpilledStatement} can send it. */
public record SpilledColumn(Chunks rows, int position) implements Parameter {
    /** The stage's chunks, each with one array for each column. It is the same object for all columns. */
    public record Chunks(int count, Reader reader) {}

    interface Reader {
        List<TextArray> read(int chunk) throws SQLException;
    }

    static List<Parameter> allOf(Chunks rows, int columns) {
        return IntStream.range(0, columns)
                .<Parameter>mapToObj(position -> new SpilledColumn(rows, position))
                .toList();
    }

    public static boolean isAmong(List<Parameter> parameters) {
        return parameters.stream().anyMatch(SpilledColumn.class::isInstance);
    }

    /** The parameters for describing a statement, which needs no rows. */
    public static List<Parameter> asNulls(List<Parameter> parameters) {
        return parameters.stream()
                .map(each -> each instanceof SpilledColumn ? new Parameter.Untyped(null) : each)
                .toList();
    }

    @Override
    public void bind(PreparedStatement statement, int index) throws SQLException {
        throw Errors.server(
                "54000",
                "this step of the statement cannot take as many rows as an earlier one has given",
                "Split the statement, or let it work on fewer rows.");
    }

    @Override
    public Object value() {
        return this;
    }

    @Override
    public Object type() {
        return Untyped.class;
    }
}
