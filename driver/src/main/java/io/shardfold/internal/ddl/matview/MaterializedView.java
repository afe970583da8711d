package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * A materialized view as home defines it. */
record MaterializedView(Definition definition, List<ColumnType> columns) {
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
        return StageableQuery.parse(definition.query).map(StageableQuery::usersQuery);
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
                        stageable ? StageableQuery.around(query, values, stageColumns()) : query);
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
