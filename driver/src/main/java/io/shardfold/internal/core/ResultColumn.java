package io.shardfold.internal.core;

import io.shardfold.internal.metadata.Quote;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A column of a result. Its type is SQL without a modifier, so a cast to it cuts nothing short. */
public record ResultColumn(String name, String type) {
    /** pgjdbc reports a column that has a sequence by these names, which are no types. */
    private static final Map<String, String> SERIALS =
            Map.of("smallserial", "int2", "serial", "int4", "bigserial", "int8");

    public static List<ResultColumn> of(Result result) throws SQLException {
        ResultSetMetaData described = result.parts().get(0).getMetaData();
        List<ResultColumn> columns = new ArrayList<>();
        for (int i = 1; i <= described.getColumnCount(); i++) {
            // pgjdbc quotes a name only when it adds the schema.
            String type = described.getColumnTypeName(i);
            columns.add(new ResultColumn(
                    described.getColumnLabel(i),
                    type.startsWith("\"") ? type : Quote.name(SERIALS.getOrDefault(type, type))));
        }
        return columns;
    }

    public boolean isText() {
        return type.equals("\"text\"");
    }
}
