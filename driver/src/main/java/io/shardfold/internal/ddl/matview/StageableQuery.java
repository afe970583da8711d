package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.planner.bind.ColumnNames;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * The stored query of a materialized view that needs the nodes.
 *
 * <p>Home fills a view only from its stored query. So this one gives {@link StagedRefresh staged rows} if there are any, and
 * else runs the user's query. PostgreSQL goes on tracking what that query depends on, and when another client refreshes the
 * view, the shells' tripwire stops it.
 *
 * @param columns the names of the view's columns, which may have changed since the user's query gave them
 */
public record StageableQuery(String usersQuery, List<String> columns) {
    private static final String USERS_QUERY = "shardfold_query";

    /** OFFSET keeps the user's query from being merged with the rest, so that it is not planned if the condition is false. */
    private static final String FORM = """
            SELECT * FROM (SELECT * FROM (%s) %s OFFSET 0) shardfold_unstaged WHERE NOT shardfold.has_staged_rows()
            UNION ALL SELECT %s FROM shardfold.staged_rows() shardfold_staged (%s)""";

    /** {@code values} picks the view's columns from the staged ones, which {@code stageColumns} defines. */
    static String around(String usersQuery, String values, String stageColumns) {
        return FORM.formatted(usersQuery, USERS_QUERY, values, stageColumns);
    }

    /** Takes apart a query that the server has printed. Empty if it is a plain one. */
    public static Optional<StageableQuery> parse(String printed) throws SQLException {
        Source stored = Source.canonical(printed);
        if (stored.uses().callsOf("staged_rows").findAny().isPresent()
                && stored.tree() instanceof Query whole
                && whole.body() instanceof Query.SetOperation union
                && union.left().body() instanceof Query.Select unstaged) {
            return onlySubquery(union.left())
                    .flatMap(fence -> onlySubquery(fence.query()))
                    .filter(inner ->
                            inner.alias() != null && inner.alias().name().equals(USERS_QUERY))
                    .map(inner -> new StageableQuery(
                            inner.query().span().in(stored.canonical()),
                            unstaged.items().stream().map(ColumnNames::of).toList()));
        }
        return Optional.empty();
    }

    private static Optional<From.Derived> onlySubquery(Query query) {
        return query.body() instanceof Query.Select select
                        && select.from().size() == 1
                        && select.from().get(0) instanceof From.Derived only
                ? Optional.of(only)
                : Optional.empty();
    }
}
