package io.shardfold.internal.planner.stage;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.bind.Range;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Reading some rows first, in the hope that they are few and keep a large table from travelling. The plan that stages all
 * obstacles stands by in case they are not.
 *
 * @param mostRows how many rows are worth reading for that
 */
record Bet(BoundStatement statement, Obstacles obstacles, long mostRows) {
    /** Rows that go first pass through the client and lose their indexes. */
    static final long MOST_ROWS = 50_000;

    static final int LEAST_REDUCTION = 4;

    /** The fewest rows that a bet must be able to spare. */
    private static final long WORTH_IT = 1000;

    /** Empty unless one of these staged tables has many rows. Only a query can start over with another plan. */
    static Optional<Bet> toSpare(List<Range> staged, BoundStatement statement, Obstacles obstacles)
            throws SQLException {
        ExpectedRows expected = new ExpectedRows(statement);
        long spared = 0;
        for (Range table : statement.writes() ? List.<Range>of() : staged) {
            if (table.isSharded() && !expected.isKeptToSomeKeys(table) && !expected.isSmall(table)) {
                spared = Math.max(spared, expected.filtered(table).orElse(0));
            }
        }
        return spared < WORTH_IT
                ? Optional.empty()
                : Optional.of(new Bet(statement, obstacles, Math.min(MOST_ROWS, spared / LEAST_REDUCTION)));
    }

    /** For a plan whose one stage is those rows. */
    Plan on(Plan hopeful) throws SQLException {
        return on(hopeful, mostRows);
    }

    /** For a plan whose one stage gives a row if the bet is lost. */
    Plan unlessRefuted(Plan hopeful) throws SQLException {
        return on(hopeful, 0);
    }

    private Plan on(Plan hopeful, long rows) throws SQLException {
        Plan safe = StageObstacles.withAllKeys(statement, obstacles).orElseThrow();
        return ((Plan.Staged) hopeful).withFallback(new Plan.Fallback(rows, safe));
    }
}
