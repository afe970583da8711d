package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The next rows of a stageable view, in a temporary table on home from which a real REFRESH takes them. */
final class StagedRefresh {
    private final StatementContext context;
    private final Connection home;
    private final MaterializedView view;
    private final String table;
    private long count;

    private StagedRefresh(StatementContext context, MaterializedView view) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.view = view;
        this.table = "shardfold_rows_" + view.oid();
        SchemaSql.execute(home, "CREATE TABLE pg_temp.%s (%s)".formatted(table, view.stageColumns()));
    }

    /** Runs the view's query through the driver, and holds only a part of its rows at a time. */
    static StagedRefresh ofQuery(StatementContext context, MaterializedView view, Ddl.Dispatch dispatch)
            throws SQLException {
        return OwnersRights.forQuery(context, view, () -> {
            StagedRefresh stage = new StagedRefresh(context, view);
            Request query = new Request(view.query(), List.of(), ResultOptions.asText(TextRows.FETCH_SIZE));
            context.willRun(query.source());
            try (TextRows rows = TextRows.exact(dispatch.run(query), context)) {
                while (!rows.exhausted()) {
                    stage.add(rows.next(context.settings().bytesAtATime()));
                }
            } catch (SQLException e) {
                throw Errors.withoutPosition(e);
            }
            return stage;
        });
    }

    /** Takes the rows that the view has now. */
    static StagedRefresh ofPresentRows(StatementContext context, MaterializedView view) throws SQLException {
        return OwnersRights.around(context, view, () -> {
            StagedRefresh stage = new StagedRefresh(context, view);
            SchemaSql.execute(
                    stage.home,
                    "INSERT INTO pg_temp.%s SELECT pg_catalog.row_number() OVER (), * FROM %s"
                            .formatted(stage.table, view.sqlName()));
            return stage;
        });
    }

    private void add(List<@Nullable String[]> rows) throws SQLException {
        List<ColumnType> columns = view.columns();
        StringJoiner values = new StringJoiner(", ").add(count + " + " + TextRows.NUMBER);
        for (int i = 0; i < columns.size(); i++) {
            values.add(columns.get(i).read(TextRows.column(i)));
        }
        // An array must give the number of rows even if they have no columns.
        List<@Nullable String[]> sent = columns.isEmpty() ? Collections.nCopies(rows.size(), new String[1]) : rows;
        Request insert =
                TextRows.statement(sent, Math.max(1, columns.size()), from -> "INSERT INTO pg_temp.%s SELECT %s FROM %s"
                        .formatted(table, values, from));
        count += Statements.execute(home, insert, context.notices()).count();
    }

    /** Makes them the view's rows, and gives their number. */
    long apply(boolean concurrently) throws SQLException {
        SchemaSql.execute(
                home,
                Map.of("shardfold.staged", table),
                List.of(
                        "REFRESH MATERIALIZED VIEW " + (concurrently ? "CONCURRENTLY " : "") + view.sqlName(),
                        "DROP TABLE pg_temp." + table));
        return count;
    }
}
