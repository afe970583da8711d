package io.shardfold.internal.planner.stage;

import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.StageSplits;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects the stages of one rewrite, and writes the SQL that reads their rows back. */
public final class StageBuilder {
    /** What two stages with the same rows have in common. */
    private record Copy(List<String> words, boolean onEachNode) {
        static Copy of(String query, boolean onEachNode) {
            return new Copy(
                    Lexer.lex(query).stream()
                            .map(token -> token.kind() + token.value())
                            .toList(),
                    onEachNode);
        }
    }

    private final BoundStatement statement;
    private final List<Plan.Stage> stages = new ArrayList<>();
    private final Map<Copy, StagedTable> added = new HashMap<>();
    private int free;

    public StageBuilder(BoundStatement statement) {
        this.statement = statement;
        this.free = statement.freeParameter;
    }

    /** A builder for stages that come after these, and may read them. */
    StageBuilder next() {
        StageBuilder later = new StageBuilder(statement);
        later.free = free;
        return later;
    }

    public static boolean canTravel(List<ColumnType> columns) {
        return columns.stream().allMatch(ColumnType::canTravel);
    }

    /**
     * Plans a query as a stage. Two copies of a {@code repeatable} one share a stage. They must stay equal, or GROUP BY and
     * ORDER BY would no longer find theirs in the select list.
     */
    StagedTable add(String reason, String query, List<ColumnType> columns, boolean small, boolean repeatable)
            throws SQLException {
        SqlWork<StagedTable> stage = () -> add(reason, plan(query), columns, small);
        return repeatable ? once(Copy.of(query, false), stage) : stage.run();
    }

    /** The same for a repeatable query that each node runs over its own rows, and whose results need not be combined. */
    StagedTable addFromEachNode(String reason, String query, List<ColumnType> columns) throws SQLException {
        return once(Copy.of(query, true), () -> {
            BoundStatement onNodes = statement.withText(Source.canonical(query));
            return add(reason, StageSplits.fanout(onNodes, Route.ALL, false), columns, false);
        });
    }

    /** Whether each node has a share of the rows that a FROM clause, with its WHERE, gives. */
    boolean isSpreadOverNodes(String rows) throws SQLException {
        return plan("SELECT" + rows) instanceof Plan.Fanout everywhere
                && everywhere.route().isAll();
    }

    private StagedTable once(Copy query, SqlWork<StagedTable> stage) throws SQLException {
        StagedTable rows = added.get(query);
        if (rows == null) {
            rows = stage.run();
            added.put(query, rows);
        }
        return rows;
    }

    public StagedTable add(String reason, Plan plan, List<ColumnType> columns, boolean small) {
        StagedTable rows = new StagedTable(columns, free);
        stages.add(new Plan.Stage(reason, plan, free, columns.size(), small));
        free += Math.max(1, columns.size());
        return rows;
    }

    /** Plans a text that may read the stages so far. */
    public Plan plan(String text) throws SQLException {
        return statement.context.replanner.plan(text, free);
    }

    /** The stages, and then this text. */
    public Plan then(String rest) throws SQLException {
        return then(plan(rest), rest);
    }

    public Plan then(Plan rest) {
        return then(rest, null);
    }

    private Plan then(Plan rest, @Nullable String sql) {
        return stages.isEmpty() ? rest : new Plan.Staged(List.copyOf(stages), rest, sql, null, null);
    }
}
