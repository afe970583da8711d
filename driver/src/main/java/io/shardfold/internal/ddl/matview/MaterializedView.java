package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * A materialized view as home defines it.
 *
 * <p>Home fills a view only from its stored query. So one that needs the nodes is stored in a <em>stageable</em> form, which
 * gives {@link StagedRefresh staged rows} if there are any, and else runs the user's query. PostgreSQL goes on tracking
 * what that query depends on, and when another client refreshes the view, the shells' tripwire stops it.
 */
record MaterializedView(Definition definition, List<ColumnType> columns) {
    private static final String USERS_QUERY = "shardfold_query";

    /** OFFSET keeps the user's query from being merged with the rest, so that it is not planned if the condition is false. */
    private static final String STAGEABLE = """
            SELECT * FROM (SELECT * FROM (%s) %s OFFSET 0) shardfold_unstaged WHERE NOT shardfold.has_staged_rows()
            UNION ALL SELECT %s FROM shardfold.staged_rows() shardfold_staged (%s)""";

    /** A row of {@code view.sql}. {@code storage} has the clauses that stand between its columns and AS. */
    record Definition(
            long oid, String schema, String name, String owner, boolean populated, String query, String storage) {}

    static MaterializedView read(Connection home, long oid) throws SQLException {
        return SchemaSql.readingCatalogs(home, () -> {
            SchemaSql.execute(home, "SET LOCAL standard_conforming_strings = on");
            return new MaterializedView(
                    Rows.records(home, sql("view"), Definition.class, oid).get(0),
                    Rows.records(home, sql("columns"), ColumnType.class, oid));
        });
    }

    /** One of this package's queries of the catalogs. */
    static String sql(String name) {
        return SqlFile.read(MaterializedView.class, name + ".sql");
    }

    long oid() {
        return definition.oid;
    }

    String sqlName() {
        return Quote.name(definition.schema, definition.name);
    }

    boolean isStageable() throws SQLException {
        return embeddedQuery().isPresent();
    }

    /** The query that the user wrote, with the names that its objects have now. */
    Source query() throws SQLException {
        return Source.canonical(embeddedQuery().orElse(definition.query));
    }

    private Optional<String> embeddedQuery() throws SQLException {
        Source stored = Source.canonical(definition.query);
        if (stored.uses().callsOf("staged_rows").findAny().isPresent()
                && stored.tree() instanceof Query whole
                && whole.body() instanceof Query.SetOperation union) {
            return onlySubquery(union.left())
                    .flatMap(fence -> onlySubquery(fence.query()))
                    .filter(inner ->
                            inner.alias() != null && inner.alias().name().equals(USERS_QUERY))
                    .map(inner -> inner.query().span().in(stored.canonical()));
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

    /** The statement that makes it, without rows. */
    String create(boolean stageable) throws SQLException {
        String query = query().canonical();
        String values = SqlText.list(columns.size(), i -> "c" + i);
        String names = Quote.names(columns.stream().map(ColumnType::name).toList());
        return "CREATE MATERIALIZED VIEW %s%s%s AS %s WITH NO DATA"
                .formatted(
                        sqlName(),
                        columns.isEmpty() ? "" : " (" + names + ")",
                        definition.storage,
                        stageable ? STAGEABLE.formatted(query, USERS_QUERY, values, stageColumns()) : query);
    }

    /** The columns of its staged rows: each row's number, and then its values. */
    String stageColumns() {
        StringJoiner list = new StringJoiner(", ").add("number bigint");
        for (int i = 0; i < columns.size(); i++) {
            ColumnType column = columns.get(i);
            list.add("c" + i + " " + column.sql()
                    + (column.collation() == null ? "" : " COLLATE " + column.collation()));
        }
        return list.toString();
    }
}
