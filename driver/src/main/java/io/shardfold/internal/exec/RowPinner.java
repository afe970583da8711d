package io.shardfold.internal.exec;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Keeps a write on several nodes from losing a row that moves between them. The write would search the row's new node
 * before the row arrives, and then find it gone from the old one. So the rows are locked first, and cannot move.
 *
 * <p>Locking can miss a row in the same way, but it can be repeated. Each round finds the rows with a query, which sees a
 * moving row exactly once, and then locks them. When it has locked all that it found, they are what one server would have
 * seen and waited for.
 */
final class RowPinner {
    private static final int MOST_ROUNDS = 1_000;
    private static final int FETCH_SIZE = 10_000;

    private static final String MAY_LOCK_ROWS = """
            SELECT bool_and(has_table_privilege(relation, 'SELECT') AND has_any_column_privilege(relation, 'UPDATE'))
            FROM unnest(?::bigint[]::oid[]) relation""";

    private final Execution execution;
    private final StatementContext context;
    private final Plan.Fanout plan;
    private final List<Node> nodes;
    private final Request request;

    RowPinner(Execution execution, StatementContext context, Plan.Fanout plan, List<Node> nodes, Request request) {
        this.execution = execution;
        this.context = context;
        this.plan = plan;
        this.nodes = nodes;
        this.request = request.with(ResultOptions.asText(FETCH_SIZE));
    }

    /** The targets of a plan whose rows may move. */
    static List<Plan.Target> moving(StatementContext context, Plan.Fanout plan) throws SQLException {
        List<Plan.Target> moving = new ArrayList<>();
        for (Plan.Target target : plan.targets()) {
            for (Relation table : target.tables()) {
                if (context.movingRows().mustFollow(table)) {
                    moving.add(target);
                    break;
                }
            }
        }
        return moving;
    }

    /** It must run in the write's transaction. */
    void pin() throws SQLException {
        for (Plan.Target target : moving(context, plan)) {
            String query = target.query();
            long[] named = target.named().stream().mapToLong(Relation::oid).toArray();
            if (query == null
                    || !Rows.test(context.describer(), MAY_LOCK_ROWS, named)
                    || !lockRows(query, target.locks())) {
                lockTables(target);
            }
        }
    }

    /** False if a row that has not changed cannot be locked, as when a policy lets the role only read it. */
    private boolean lockRows(String query, String locks) throws SQLException {
        long[] found = rows(query, false);
        for (int round = 0; round < MOST_ROUNDS; round++) {
            long[] missed = found.length == 0 ? found : without(found, rows(query + locks, true));
            if (missed.length == 0) {
                return true;
            }
            found = rows(query, false);
            if (without(missed, found).length == 0) {
                return false;
            }
        }
        throw Failures.retryTransaction("the rows that the statement must lock keep changing or moving between nodes");
    }

    /** The numbers of the rows, sorted. */
    private long[] rows(String query, boolean locking) throws SQLException {
        Route route = new Route(nodes.stream().<Route.Key>map(Route.At::new).toList());
        Plan step = new Plan.Fanout(route, Source.canonical(query), locking, locking, plan.splits(), List.of(), null);
        LongStream.Builder numbers = LongStream.builder();
        try (Result result = execution.run(step, request)) {
            Result.Order cursor = result.cursor();
            for (ResultSet row = cursor.next(); row != null; row = cursor.next()) {
                numbers.add(row.getLong(1));
            }
        }
        return numbers.build().sorted().toArray();
    }

    /** Both are sorted. Each of the others cancels one equal number. */
    private static long[] without(long[] numbers, long[] others) {
        LongStream.Builder rest = LongStream.builder();
        int next = 0;
        for (long number : numbers) {
            while (next < others.length && others[next] < number) {
                next++;
            }
            if (next < others.length && others[next] == number) {
                next++;
            } else {
                rest.add(number);
            }
        }
        return rest.build().toArray();
    }

    /** Keeps all movers out. The nodes are taken in one order, so that two such statements do not deadlock. */
    private void lockTables(Plan.Target target) throws SQLException {
        String names = target.named().stream().map(Relation::sqlName).collect(Collectors.joining(", "));
        for (Node node : nodes) {
            try {
                Rows.run(context.use(node, Access.WRITE), "LOCK " + names + " IN EXCLUSIVE MODE");
            } catch (SQLException e) {
                throw Failures.is(e, "42501")
                        ? Errors.server(
                                "42501",
                                "permission denied to lock the rows of %s, which may be moving between nodes"
                                        .formatted(names),
                                "Name the shard key in the statement, or grant the role SELECT and UPDATE on the whole table.")
                        : e;
            }
        }
    }
}
