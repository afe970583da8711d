package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.PlannerCatalog;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;

/**
 * How many rows the servers expect of a statement's tables, for the parameters of its first run. A filter that reads an
 * earlier stage seems to pass next to none. There is no answer if a node does not give one at once.
 */
record ExpectedRows(BoundStatement statement) {
    /** A table up to this size can be staged whole at little cost. */
    private static final long SMALL_BYTES = 1 << 20;

    boolean isSmall(Range table) throws SQLException {
        return statement.context.bytes(table) <= SMALL_BYTES;
    }

    /** Whether constants bound its shard key. Asking about it would then reach a node that the statement does not need. */
    boolean isKeptToSomeKeys(Range table) {
        return table.isSharded() && statement.constants().of(List.of(table)).isPresent();
    }

    OptionalLong all(Range table) throws SQLException {
        return estimate(table, "");
    }

    /** Those that pass the filters which its stage would have. */
    OptionalLong filtered(Range table) throws SQLException {
        return estimate(table, TableFilters.of(table).where(statement));
    }

    /** Those that have any one combination of values in these columns. */
    OptionalLong perKey(Range table, List<Var> columns) throws SQLException {
        String key = SqlText.list(columns, column -> table.column(column.name()));
        return estimate(table, " WHERE (%1$s) = (SELECT %1$s%2$s LIMIT 1)".formatted(key, from(table)));
    }

    /** A node may have another search path. */
    private static String from(Range table) {
        String columns = Quote.names(table.vars().stream().map(Var::name).toList());
        return " FROM %s AS %s (%s)".formatted(table.knownRelation().sqlName(), Quote.name(table.label()), columns);
    }

    private OptionalLong estimate(Range table, String where) throws SQLException {
        PlannerCatalog catalog = statement.context.catalog;
        if (!table.isSharded()) {
            Source query = Source.canonical("SELECT" + statement.from(table) + where);
            return OptionalLong.of(statement.context.ask(() -> catalog.rows(query)));
        }
        return catalog.rowsOnNodes(Source.canonical("SELECT" + from(table) + where));
    }
}
