package io.shardfold.internal.write.insert;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Inserts rows that the client holds as text. Each node gets its share as arrays, in one statement. */
public final class RowInsert {
    /** Inserts rows under an ON CONFLICT clause that no one node can decide. Call it inside a transaction. */
    public interface ConflictResolver {
        Result insert(WriteContext context, RowInsert sink, List<@Nullable String[]> rows) throws SQLException;

        /** The same for all rows of a statement, which must meet each other. */
        Result insertAtOnce(WriteContext context, RowInsert sink, HeldRows rows) throws SQLException;
    }

    private final InsertTemplate template;

    private final List<@Nullable String> types;

    /**
     * The form's columns must include the key.
     *
     * @param types the type of the text in each of the first columns, or null where it is the column's own
     */
    public RowInsert(InsertTemplate template, List<@Nullable String> types) {
        this.template = template;

        this.types = types;
    }

    public InsertColumns columns() {
        return template.columns();
    }

    /** The position of the shard key in a row. */
    public int key() {
        return columns().indexOf(template.router().column().name());
    }

    /** SQL for the value to assign to a column, given SQL for its text. */
    public String value(int position, String text) {
        String type = position < types.size() ? types.get(position) : null;
        boolean whole = columns().suffix(position).isEmpty();
        if (type == null) {
            return whole ? TextRows.read(text, columns().get(position)) : text;
        }
        String typed = SqlText.read(text, type);
        return whole ? TextRows.cast(typed, columns().get(position)) : typed;
    }

    public Result insert(WriteContext context, List<@Nullable String[]> rows) throws SQLException {
        List<Node> owners = template.router().owners(context.statement(), rows, key());
        return template.send(context, rows, owners, share -> statement(context, share, template::sql));
    }

    /** The same for any number of rows. Each node still gets one statement. */
    public Result insert(WriteContext context, HeldRows rows) throws SQLException {
        if (rows.areFew()) {
            return insert(context, rows.batches().next());
        }
        // The order of the rows takes less memory than the rows that come back, and is needed only for those.
        List<Node> order = new ArrayList<>();
        Map<Node, HeldRows> shares = template.router()
                .byNode(
                        context.statement(),
                        rows,
                        key(),
                        template.returnsRows() ? order::addAll : context.statement()::rowsWentTo);
        return template.send(
                context,
                context.split(shares, context.request(), columns().size(), from -> template.sql(selectFrom(from))),
                order);
    }

    /**
     * Has PostgreSQL check rows that ON CONFLICT keeps out, as it does before it looks for a conflict. Each is proposed
     * on the node of the row that it clashes with, and skipped there. Its key may belong elsewhere, so the node's guard
     * is lifted, and all is rolled back in case the other row has just gone.
     *
     * @param rivals for each row, the shard key of the row that it clashes with
     * @return whether all of them were skipped
     */
    public boolean check(WriteContext context, List<@Nullable String[]> rows, List<@Nullable String> rivals)
            throws SQLException {
        long inserted = 0;
        for (Map.Entry<Node, List<@Nullable String[]>> share : TextRows.byNode(
                        rows, template.router().owners(context.statement(), rivals))
                .entrySet()) {
            Connection node = context.statement().use(share.getKey(), Access.READ);
            Rows.run(node, "SAVEPOINT shardfold_check; SET LOCAL shardfold.maintenance = on");
            inserted += context.queries()
                    .send(node, statement(context, share.getValue(), template::skipping))
                    .drain();
            Rows.run(node, "ROLLBACK TO shardfold_check; RELEASE shardfold_check");
        }
        return inserted == 0;
    }

    private Request statement(WriteContext context, List<@Nullable String[]> rows, UnaryOperator<String> insertOf) {
        return TextRows.statement(context.request(), rows, columns().size(), from -> insertOf.apply(selectFrom(from)));
    }

    private String selectFrom(String rows) {
        return columns()
                .sent()
                .mapToObj(i -> value(i, TextRows.column(i)))
                .collect(Collectors.joining(", ", "SELECT ", " FROM " + rows));
    }
}
