package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.tx.Access;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Inserts rows that the client holds as text. Each node gets its share as arrays, in one statement. */
final class RowInsert {
    private final InsertForm form;

    private final List<@Nullable String> types;

    /**
     * The form's columns must include the key.
     *
     * @param types the type of the text in each of the first columns, or null where it is the column's own
     */
    RowInsert(InsertForm form, List<@Nullable String> types) {
        this.form = form;

        this.types = types;
    }

    InsertColumns columns() {
        return form.columns();
    }

    /** The position of the shard key in a row. */
    int key() {
        return columns().indexOf(form.router().column().name());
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

        List<Node> owners = form.router().owners(writer.session(), rows, key());
        Map<Node, Request> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, List<@Nullable String[]>> share :
                writer.sharesOf(rows, owners).entrySet()) {
            Request statement = statement(request, share.getValue(), form::sql);
            statements.put(
                    share.getKey(), form.readsClock() ? Writer.withOneClock(writer.session(), statement) : statement);
        }
        return form.send(writer, statements, owners);
    }

    /**
     * Has PostgreSQL check rows that ON CONFLICT keeps out, as it does before it looks for a conflict. Each is proposed
     * on the node of the row that it clashes with, and skipped there. Its key may belong elsewhere, so the node's guard
     * is lifted, and all is rolled back in case the other row has just gone.
     *
     * @param rivals for each row, the shard key of the row that it clashes with
     */
    void check(Writer writer, Request request, List<@Nullable String[]> rows, List<@Nullable String> rivals)
            throws SQLException {
        for (Map.Entry<Node, List<@Nullable String[]>> share : TextRows.byNode(
                        rows, form.router().owners(writer.session(), rivals))
                .entrySet()) {
            Connection node = writer.session().use(share.getKey(), Access.READ);
            Rows.run(node, "SAVEPOINT shardfold_check; SET LOCAL shardfold.maintenance = on");
            writer.queries()
                    .send(node, statement(request, share.getValue(), form::skipping))
                    .close();
            Rows.run(node, "ROLLBACK TO shardfold_check; RELEASE shardfold_check");
        }
    }

    private Request statement(Request request, List<@Nullable String[]> rows, UnaryOperator<String> insertOf) {
        String values =
                columns().sent().mapToObj(i -> value(i, TextRows.column(i))).collect(Collectors.joining(", "));
        return TextRows.statement(
                request, rows, columns().size(), from -> insertOf.apply("SELECT " + values + " FROM " + from));
    }
}
