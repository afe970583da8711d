package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.PlannerCatalog;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.OptionalLong;

/**
 * How many rows the servers expect of a statement's tables, for the parameters of its first run. A filter that reads an
 * earlier stage seems to pass next to none. There is no answer if a node does not give one at once.
 */
record ExpectedRows(BoundStatement statement) {
    OptionalLong all(Range table) throws SQLException {
        return estimate(table, "");
    }

    /** Those that pass the filters which its stage would have. */
    OptionalLong filtered(Range table) throws SQLException {
        return estimate(table, TableFilters.of(table).where(statement));
    }

    private OptionalLong estimate(Range table, String where) throws SQLException {
        PlannerCatalog catalog = statement.context.catalog;
        if (!table.isSharded()) {
            Source query = Source.canonical("SELECT" + statement.from(table) + where);
            return OptionalLong.of(statement.context.ask(() -> catalog.rows(query)));
        }
        String columns = Quote.names(table.vars().stream().map(Var::name).toList());
        return catalog.rowsOnNodes(Source.canonical("SELECT FROM %s AS %s (%s)%s"
                .formatted(table.knownRelation().sqlName(), Quote.name(table.label()), columns, where)));
    }
}
