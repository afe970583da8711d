package io.shardfold.internal.write;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Inserts rows that the client holds as text. Each node gets its share as arrays, in one statement. */
final class RowInsert {
    private final InsertForm form;
    private final KeyRouter router;
    private final List<@Nullable String> types;

    /**
     * The form's columns must include the key.
     *
     * @param types the type of the text in each of the first columns, or null where it is the column's own
     */
    RowInsert(InsertForm form, KeyRouter router, List<@Nullable String> types) {
        this.form = form;
        this.router = router;
        this.types = types;
    }

    InsertColumns columns() {
        return form.columns();
    }

    /** The position of the shard key in a row. */
    int key() {
        return columns().indexOf(router.column().name());
    }

    /** SQL for the value to assign to a column, given SQL for its text. */
    String value(int position, String text) {
        String type = position < types.size() ? types.get(position) : null;
        String typed = type == null ? text : "CAST(%s AS %s)".formatted(text, type);
        return columns().suffix(position).isEmpty()
                ? TextRows.cast(typed, columns().get(position))
                : typed;
    }

    /** Without rows, one node still runs the statement, to describe what it returns and to fire statement triggers. */
    Result insert(Writer writer, Request request, List<@Nullable String[]> rows) throws SQLException {
        int key = key();
        List<Node> owners = router.owners(
                writer.session(), rows.stream().map(row -> row[key]).toList());
        String values =
                columns().sent().mapToObj(i -> value(i, TextRows.column(i))).collect(Collectors.joining(", "));
        Map<Node, Request> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, List<@Nullable String[]>> share :
                writer.sharesOf(rows, owners).entrySet()) {
            List<Parameter> parameters = new ArrayList<>(request.parameters());
            String from = TextRows.unnest(share.getValue(), columns().size(), parameters);
            Source source = Source.canonical(form.sql("SELECT " + values + " FROM " + from));
            Request statement = new Request(source, parameters, request.options());
            statements.put(
                    share.getKey(), form.readsClock() ? Writer.withOneClock(writer.session(), statement) : statement);
        }
        return form.send(writer, statements, owners);
    }
}
