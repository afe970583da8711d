package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.rows.TextArray;
import io.shardfold.internal.plan.Plan;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Runs the rounds of a {@link Plan.LockFirst}: finds the next rows, and locks them, until it has enough. */
final class RowLocker {
    /** Rows by their addresses and identities, in step. */
    private record RowList(List<String> addresses, List<String> identities) {
        RowList() {
            this(new ArrayList<>(), new ArrayList<>());
        }

        void addAll(RowList other) {
            addresses.addAll(other.addresses);
            identities.addAll(other.identities);
        }

        int size() {
            return addresses.size();
        }
    }

    private final Execution execution;
    private final Plan.LockFirst plan;
    private final Request request;

    RowLocker(Execution execution, Plan.LockFirst plan, Request request) {
        this.execution = execution;
        this.plan = plan;
        this.request = request;
    }

    /**
     * Gives the request with the locked rows as its parameters. A row that was updated meanwhile has a new address, so
     * the next round sees it as a new row, in its new place in the order.
     */
    Request lock() throws SQLException {
        RowList tried = new RowList();
        RowList locked = new RowList();
        String count = run(plan.wanted(), tried, 0).addresses.get(0);
        long wanted = count.isEmpty() ? Long.MAX_VALUE : Long.parseLong(count);
        while (locked.size() < wanted) {
            RowList candidates = run(plan.candidates(), tried, wanted - locked.size());
            if (candidates.size() == 0) {
                break;
            }
            tried.addAll(candidates);
            locked.addAll(run(plan.lock(), candidates, 0));
        }
        return with(locked, 0).with(request.options());
    }

    private RowList run(Plan step, RowList given, long count) throws SQLException {
        RowList rows = new RowList();
        try (Result result = execution.run(step, with(given, count))) {
            Result.Order cursor = result.cursor();
            for (ResultSet row = cursor.next(); row != null; row = cursor.next()) {
                rows.addresses.add(Objects.toString(row.getString(1), ""));
                rows.identities.add(row.getString(row.getMetaData().getColumnCount()));
            }
        }
        return rows;
    }

    private Request with(RowList rows, long count) {
        return request.with(ResultOptions.asText(0))
                .withParameters(
                        plan.parameter(),
                        List.of(
                                TextArray.of(rows.addresses),
                                TextArray.of(rows.identities),
                                new Parameter.Untyped(String.valueOf(count))));
    }
}
