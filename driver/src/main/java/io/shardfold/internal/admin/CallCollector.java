package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Has home run a statement that calls admin functions; the other half of this is {@code home-admin.sql}.
 *
 * <p>A <em>command</em> only adds itself to a list in a setting. A <em>report</em> has rows that the statement needs,
 * so it stops the statement with an error that holds the call. The driver then rolls back to a savepoint, puts the
 * rows in another setting, and runs the statement again.
 */
final class CallCollector {
    private static final String REPORT_WANTED = "SF001";
    private static final String COMMANDS =
            "SELECT jsonb_array_elements_text(current_setting('shardfold.admin_calls')::jsonb)::text[]";

    /** Gives the rows of a report. Its SQL definition names the columns, and casts them from text. */
    interface Reports {
        List<List<?>> rowsOf(AdminCall call) throws SQLException;
    }

    private final StatementContext context;
    private final Connection home;
    private final Reports reports;

    CallCollector(StatementContext context, Reports reports) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.READ);
        this.reports = reports;
    }

    /** Fetches all rows at once, since no call is made until its row is fetched. */
    Result execute(Request request) throws SQLException {
        return Statements.execute(home, request.with(request.options().withFetchSize(0)), context.notices());
    }

    /** Adds the commands that the statement called to the queue, in order. */
    Result run(Request qualified, Queue<AdminCall> commands) throws SQLException {
        Rows.run(home, "SET LOCAL shardfold.admin_calls = '[]'; SET LOCAL shardfold.admin_answers = '[]'");
        while (true) {
            Rows.run(home, "SAVEPOINT shardfold_admin");
            try {
                Result result = execute(qualified);
                commands.addAll(Rows.query(home, COMMANDS, CallCollector::call));
                Rows.run(home, "RELEASE shardfold_admin; SET LOCAL shardfold.admin_calls = ''");
                return result;
            } catch (PSQLException e) {
                ServerErrorMessage sent = e.getServerErrorMessage();
                if (sent == null || !REPORT_WANTED.equals(sent.getSQLState())) {
                    throw asWritten(e);
                }
                Rows.run(home, "ROLLBACK TO shardfold_admin; RELEASE shardfold_admin");
                answer(Rows.one(home, "SELECT ?::text[]", CallCollector::call, sent.getDetail()));
            }
        }
    }

    private void answer(AdminCall call) throws SQLException {
        String[][] rows = reports.rowsOf(call).stream()
                .map(row ->
                        row.stream().map(value -> Objects.toString(value, null)).toArray(String[]::new))
                .toArray(String[][]::new);
        Rows.run(home, """
                SELECT set_config('shardfold.admin_answers',
                    (current_setting('shardfold.admin_answers')::jsonb || jsonb_build_array(?::text[]))::text, true)
                """, (Object) (rows.length == 0 ? new String[0] : rows));
    }

    private static AdminCall call(ResultSet row) throws SQLException {
        return AdminCall.of(Arrays.asList((String[]) row.getArray(1).getArray()));
    }

    /** The schema was added by the driver, and moved every position after it. */
    private static SQLException asWritten(PSQLException error) {
        ServerErrorMessage sent = error.getServerErrorMessage();
        if (sent != null && Refusal.STATE.equals(sent.getSQLState())) {
            return Errors.refusal(String.valueOf(sent.getMessage()), String.valueOf(sent.getHint()));
        }
        return Errors.withoutPosition(error);
    }
}
