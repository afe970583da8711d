package io.shardfold.internal.planner.stage;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Reading some rows first, in the hope that they are few and keep a large table from travelling. If they are not, the
 * query is planned again without bets.
 *
 * @param mostRows how many rows are worth reading for that
 */
record Bet(Source query, long mostRows) {
    /** Rows that go first pass through the client and lose their indexes. */
    static final long MOST_ROWS = 50_000;

    static final int LEAST_REDUCTION = 4;

    /** The fewest rows that a bet must be able to spare. */
    private static final long WORTH_IT = 1000;

    /** Empty unless one of these staged tables has many rows. Only a query can start over with another plan. */
    static Optional<Bet> toSpare(List<Range> staged, BoundStatement statement) throws SQLException {
        ExpectedRows expected = new ExpectedRows(statement);
        long spared = 0;
        for (Range table : statement.context.makesBets && !statement.writes() ? staged : List.<Range>of()) {
            if (table.isSharded() && !expected.isKeptToSomeKeys(table) && !expected.isSmall(table)) {
                spared = Math.max(spared, expected.filtered(table).orElse(0));
            }
        }
        return spared < WORTH_IT
                ? Optional.empty()
                : Optional.of(new Bet(
                        Source.canonical(statement.sql.canonical()), Math.min(MOST_ROWS, spared / LEAST_REDUCTION)));
    }

    /** For a plan whose one stage is those rows. */
    Plan on(Plan hopeful) {
        return ((Plan.Staged) hopeful).withFallback(new Plan.Fallback(mostRows, query));
    }

    /** For a plan whose one stage gives a row if the bet is lost. */
    Plan unlessRefuted(Plan hopeful) {
        return new Bet(query, 0).on(hopeful);
    }
}
