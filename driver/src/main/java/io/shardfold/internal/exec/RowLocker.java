package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.rows.StagedRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextArray;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.session.LockOrder;
import io.shardfold.internal.session.StatementContext;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs the rounds of a {@link Plan.LockFirst}: finds the next rows, and locks them, until it has enough. */
final class RowLocker {
    /** One row, by its marks. */
    private record Row(List<String> marks) {
        String identity() {
            return marks.get(marks.size() - 1);
        }
    }

    private final Execution execution;
    private final Queries queries;
    private final Plan.LockFirst plan;
    private final Request request;

    RowLocker(Execution execution, Queries queries, Plan.LockFirst plan, Request request) {
        this.execution = execution;
        this.queries = queries;
        this.plan = plan;
        this.request = request;
    }

    /** Gives the request with the locked rows as its parameters. */
    Request lock() throws SQLException {
        String count =
                read(execution.run(plan.wanted(), with(List.of(), 0))).get(0).identity();
        long wanted = count.isEmpty() ? Long.MAX_VALUE : Long.parseLong(count);
        // In a kept snapshot, locking a row that has changed is an error, even one that would not have been returned.
        Plan.Poll poll = queries.context().keepsSnapshot() ? null : plan.poll();
        List<Row> locked = poll == null
                ? rounds(wanted, null)
                : QueueTurn.during(queries, poll.table(), () -> rounds(wanted, poll));
        return with(locked, 0).with(request.options());
    }

    /** A row whose marks have changed meanwhile is a new one to the next round, in its new place in the order. */
    private List<Row> rounds(long wanted, Plan.@Nullable Poll poll) throws SQLException {
        List<Row> tried = new ArrayList<>();
        List<Row> locked = new ArrayList<>();
        while (locked.size() < wanted) {
            long missing = wanted - locked.size();
            Request next = with(tried, missing);
            List<Row> candidates =
                    read(poll == null ? execution.run(plan.candidates(), next) : freeRows(poll.freeRows(), next));
            if (candidates.isEmpty()) {
                break;
            }
            Map<String, Row> got = new HashMap<>();
            lockInOrder(candidates, got);
            tried.addAll(candidates);
            List<Row> held = candidates.stream()
                    .filter(row -> got.containsKey(row.identity()))
                    .toList();
            WriteSnapshot snapshot = queries.snapshots().ofWrite();
            if (plan.readsMore() && snapshot != null) {
                snapshot.startOverOnceFor(held.stream()
                        .filter(row -> !row.equals(got.get(row.identity())))
                        .toList());
            }
            locked.addAll(held);
            if (candidates.size() < missing && held.size() == candidates.size()) {
                break;
            }
        }
        return locked;
    }

    /** Each node skips its own locked rows, so those cost neither a round nor the network anything. */
    private Result freeRows(Plan.Staged freeRows, Request next) throws SQLException {
        StatementContext context = queries.context();
        Plan.Stage stage = freeRows.stages().get(0);
        StagedRows rows = new StagedRows(stage.columns(), StagingBudget.of(context), context.roundsFloats());
        List<Result> results = onNodes((Plan.Fanout) stage.plan(), next).glance();
        rows.add(Node.HOME, Result.concat(results));
        return execution.run(freeRows.rest(), next.withParameters(stage.firstParameter(), rows.parameters()));
    }

    /** Locks the rows at once, or if one must be waited for, each half of them in turn. */
    private void lockInOrder(List<Row> rows, Map<String, Row> got) throws SQLException {
        Optional<Result> result = tryToLock(rows);
        if (result.isPresent()) {
            read(result.get()).forEach(row -> got.put(row.identity(), row));
        } else {
            lockInOrder(rows.subList(0, rows.size() / 2), got);
            lockInOrder(rows.subList(rows.size() / 2, rows.size()), got);
        }
    }

    private Optional<Result> tryToLock(List<Row> rows) throws SQLException {
        if (!(plan.lock() instanceof Plan.Fanout step)) {
            return Optional.of(execution.run(plan.lock(), with(rows, 0)));
        }
        LockOrder<Result> order = onNodes(step, with(rows, 0));
        return (rows.size() == 1 ? Optional.of(order.waiting()) : order.atOnce()).map(Result::concat);
    }

    private LockOrder<Result> onNodes(Plan.Fanout step, Request values) throws SQLException {
        List<Node> nodes = queries.router.nodes(step.route(), step.sql(), values.parameters());
        return execution.lockOrder(step, nodes, values.with(step.sql()), queries.execute);
    }

    private static List<Row> read(Result given) throws SQLException {
        List<Row> rows = new ArrayList<>();
        try (Result result = given) {
            Result.Order cursor = result.cursor();
            for (ResultSet row = cursor.next(); row != null; row = cursor.next()) {
                List<String> marks = new ArrayList<>();
                for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
                    marks.add(Objects.toString(row.getString(column), ""));
                }
                rows.add(new Row(marks));
            }
        }
        return rows;
    }

    private Request with(List<Row> rows, long count) {
        List<Parameter> values = new ArrayList<>(List.of(new Parameter.Untyped(String.valueOf(count))));
        IntStream.range(0, plan.marks())
                .mapToObj(mark -> TextArray.of(
                        rows.stream().map(row -> row.marks().get(mark)).toList()))
                .forEach(values::add);
        return request.with(ResultOptions.asText(0)).withParameters(plan.parameter(), values);
    }
}
