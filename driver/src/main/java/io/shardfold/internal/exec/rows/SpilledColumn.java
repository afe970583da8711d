package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;

/** In place of a {@link TextArray}, one column of a large stage. Only {@link SpilledStatement} can send it. */
public record SpilledColumn(ChunkedRows rows, int position) implements Parameter {
    /** Every statement asks, so this allocates nothing. */
    public static boolean isAmong(List<Parameter> parameters) {
        for (int i = parameters.size() - 1; i >= 0; i--) {
            if (parameters.get(i) instanceof SpilledColumn) {
                return true;
            }
        }
        return false;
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
