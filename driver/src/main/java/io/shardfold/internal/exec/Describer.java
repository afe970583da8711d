package io.shardfold.internal.exec;

import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.exec.cache.TableSizes;
import io.shardfold.internal.exec.rows.SpilledColumn;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.PlannerCatalog;
import io.shardfold.internal.session.StandIn;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Answers the planner's questions about one statement. Home has every table's shape, so it knows every type. */
final class Describer implements PlannerCatalog {

    /**
     * The query sits under a false condition, so it is analysed but never planned: no shell is read, and nothing is
     * run. OFFSET keeps the condition from being moved away. The outer join still gives one row, of NULLs that have the columns' types and collations.
     */
    private static final String UNPLANNED = """
            (SELECT) AS one LEFT JOIN (SELECT * FROM (SELECT * FROM (%s) AS q OFFSET 0) AS q WHERE false OFFSET 0)
                AS q (%s) ON true,
            """;

    /** A domain with a check that is NOT VALID would reject its own stored values, so they travel as the type under it. */
    private static final String TYPES = """
            SELECT CASE WHEN t.typname = 'pg_node_tree' THEN 'text'
                        WHEN d.has_unchecked_values THEN pg_catalog.format_type(c.base, c.modifier)
                        WHEN t.typtype <> 'p' OR t.typname = 'void'
                        THEN pg_catalog.format_type(t.oid, CASE WHEN t.typtype = 'd' THEN -1 ELSE c.modifier END) END,
                   CASE WHEN t.typtype IN ('b', 'e', 'r') AND t.typarray <> 0 AND t.typdelim = ',' AND t.typcategory <> 'A'
                        THEN pg_catalog.format_type(t.typarray, -1) END,
                   nullif(c.collation_name, '"default"'),
                   t.typcategory IN ('B', 'D', 'E', 'I', 'N', 'S', 'T', 'V') OR t.typname IN ('uuid', 'bytea', 'jsonb'),
                   CASE WHEN NOT d.has_unchecked_values THEN pg_catalog.format_type(c.base, -1) END
            FROM %s LATERAL (VALUES %s) AS c (position, type, base, modifier, collation_name)
            JOIN pg_catalog.pg_type t ON t.oid = c.type,
            LATERAL (SELECT CASE t.typtype WHEN 'd' THEN shardfold.has_unchecked_values(t.oid) END) d (has_unchecked_values)
            ORDER BY c.position""";

    /** A row must pass one permissive policy and all restrictive ones. */
    private static final String ROW_FILTER = """
            SELECT concat_ws(' AND ', '(' || string_agg(condition, ' OR ') FILTER (WHERE polpermissive) || ')',
                string_agg(condition, ' AND ') FILTER (WHERE NOT polpermissive))
            FROM pg_catalog.pg_policy, concat('(', pg_catalog.pg_get_expr(polqual, polrelid), ')') condition
            WHERE polrelid = CAST(? AS oid) AND polcmd IN ('*', CAST(? AS "char")) AND polqual IS NOT NULL
                AND pg_catalog.row_security_active(polrelid)
                AND EXISTS (SELECT FROM unnest(polroles) role WHERE CASE role WHEN 0 THEN true ELSE pg_catalog.pg_has_role(role, 'USAGE') END)""";

    /** A domain or an array is hashed as what it is made of. */
    private static final String CAN_HASH = """
            WITH RECURSIVE part (id) AS (
              SELECT CAST(pg_catalog.to_regtype(?) AS oid)
              UNION
              SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END
              FROM part JOIN pg_catalog.pg_type t ON t.oid = id WHERE typtype = 'd' OR typcategory = 'A')
            SELECT EXISTS (
              SELECT FROM part JOIN pg_catalog.pg_type t ON t.oid = id
              WHERE typtype = 'e' OR id = CAST('pg_catalog.varchar' AS regtype) OR EXISTS (
                SELECT FROM pg_catalog.pg_opclass c JOIN pg_catalog.pg_am m ON m.oid = opcmethod
                WHERE amname = 'hash' AND opcdefault AND opcintype = id AND typtype = 'b'))""";

    private static final String IS_INDEXED = """
            SELECT EXISTS (
              SELECT FROM (SELECT CAST(? AS oid), CAST(? AS text[])) wanted (relation, columns)
              JOIN pg_catalog.pg_index ON indrelid = relation
              WHERE indisvalid AND indpred IS NULL AND columns <@ ARRAY(
                SELECT CAST(attname AS text) FROM pg_catalog.pg_attribute
                WHERE attrelid = relation AND attnum = ANY (indkey[0:least(indnkeyatts, cardinality(columns)) - 1])))""";

    private record RowFilter(String condition) {}

    private static final Pattern ESTIMATED_ROWS = Pattern.compile(" rows=(\\d+) width=\\d+\\)$");

    private final StatementContext context;
    private final List<Parameter> parameters;

    /** Several rules ask the same, and must get the same answer. */
    private final Map<String, OptionalLong> expectedOnNodes = new HashMap<>();

    Describer(StatementContext context, List<Parameter> parameters) {
        this.context = context;
        this.parameters = SpilledColumn.asNulls(parameters);
    }

    @Override
    public List<String> validate(Source statement) throws SQLException {
        return context.standIn().ask(statement, server -> fields(server, statement)).stream()
                .map(ServerColumn::label)
                .toList();
    }

    @Override
    public List<ColumnType> describe(Source statement) throws SQLException {
        return context.standIn().ask(statement, server -> types(server, statement));
    }

    private List<ColumnType> types(Connection server, Source statement) throws SQLException {
        List<ServerColumn> fields = fields(server, statement);
        List<ColumnType> columns = new ArrayList<>();
        if (fields.isEmpty()) {
            return columns;
        }
        try (Result result = Statements.execute(server, request(probe(statement, fields)), new Notices())) {
            ResultSet rows = result.parts().get(0);
            while (rows.next()) {
                columns.add(new ColumnType(
                        fields.get(columns.size()).label(),
                        rows.getString(1),
                        rows.getString(2),
                        rows.getString(3),
                        rows.getBoolean(4),
                        rows.getString(5)));
            }
        }
        return columns;
    }

    /** A write cannot be a subquery, so for RETURNING the described types must do. */
    private static Source probe(Source statement, List<ServerColumn> fields) {
        boolean query = statement.kind() == Source.Kind.QUERY;
        StringJoiner names = new StringJoiner(", ");
        StringJoiner rows = new StringJoiner(", ");
        for (int i = 0; i < fields.size(); i++) {
            String base = "CAST(%s AS oid)"
                    .formatted(Integer.toUnsignedString(fields.get(i).typeOid()));
            names.add("c" + i);
            rows.add("(%d, %s, %s, %d, %s)"
                    .formatted(
                            i,
                            query ? "CAST(pg_catalog.pg_typeof(q.c" + i + ") AS oid)" : base,
                            base,
                            fields.get(i).modifier(),
                            query ? "pg_catalog.pg_collation_for(CAST(q.c" + i + " AS text))" : "NULL"));
        }
        return Source.canonical(TYPES.formatted(query ? UNPLANNED.formatted(statement.canonical(), names) : "", rows));
    }

    private List<ServerColumn> fields(Connection server, Source statement) throws SQLException {
        Source prepared = statement.prepared() ? statement : Source.canonical(statement.canonical());

        return ServerColumn.describing(server, () -> {
            try (PreparedStatement described = Statements.toDescribe(server, request(prepared))) {
                return ServerColumn.of(described.getMetaData());
            }
        });
    }

    /** The parameters that stages will fill are cast where they are used, so any value describes them. */
    private Request request(Source sql) {
        List<Parameter> all = new ArrayList<>(parameters);
        while (all.size() < sql.parameterCount()) {
            all.add(new Parameter.Untyped(null));
        }
        return new Request(sql, all, ResultOptions.asText(0));
    }

    @Override
    public boolean canHash(String type) throws SQLException {
        return context.standIn().ask(server -> Rows.test(server, CAN_HASH, type));
    }

    @Override
    public long bytes(Relation table) throws SQLException {
        return context.map().derived(TableSizes.class, map -> new TableSizes()).bytes(context, table);
    }

    @Override
    public Set<String> variedColumns(Relation table) throws SQLException {
        return context.map().derived(TableSizes.class, map -> new TableSizes()).variedColumns(context, table);
    }

    @Override
    public boolean isIndexed(Relation table, List<String> columns) throws SQLException {
        StandIn standIn = context.standIn();
        return standIn.ask(
                server -> Rows.test(server, IS_INDEXED, standIn.oidOn(server, table), columns.toArray(String[]::new)));
    }

    @Override
    public long rows(Source query) throws SQLException {
        return context.standIn().ask(query, server -> estimate(server, query));
    }

    @Override
    public OptionalLong rowsOnNodes(Source query) throws SQLException {
        OptionalLong known = expectedOnNodes.get(query.canonical());
        if (known == null) {
            List<Node> nodes = context.map().nodesWithRows();
            known = TableSizes.ask(context, nodes.get(0), node -> estimate(node, query)).stream()
                    .mapToLong(rows -> rows * nodes.size())
                    .findAny();
            expectedOnNodes.put(query.canonical(), known);
        }
        return known;
    }

    private long estimate(Connection server, Source query) throws SQLException {
        Request explain = request(Source.canonical("EXPLAIN " + query.canonical()));
        try (Result plan =
                Statements.execute(server, explain.with(explain.options().withMaxRows(1)), new Notices())) {
            ResultSet top = plan.parts().get(0);
            Matcher figures = ESTIMATED_ROWS.matcher(top.next() ? top.getString(1) : "");
            return figures.find() ? Long.parseLong(figures.group(1)) : 0;
        }
    }

    @Override
    public List<String> primaryKey(String table) throws SQLException {
        return context.standIn().ask(server -> Rows.query(server, """
                SELECT attname FROM pg_catalog.pg_constraint
                JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
                WHERE conrelid = pg_catalog.to_regclass(?) AND contype = 'p' AND NOT condeferrable""", row -> row.getString(1), table));
    }

    @Override
    public boolean mayRead(Relation relation) throws SQLException {
        StandIn standIn = context.standIn();
        return standIn.ask(server -> Rows.test(
                server,
                "SELECT pg_catalog.has_any_column_privilege(CAST(? AS oid), 'SELECT')",
                standIn.oidOn(server, relation)));
    }

    @Override
    public Optional<String> rowFilter(Relation table, Source.Kind use) throws SQLException {
        String command = use == Source.Kind.UPDATE ? "w" : use == Source.Kind.DELETE ? "d" : "r";
        RowFilter filter = StatementCache.slot(context, RowFilter.class, command, table.oid())
                .getOr(() -> context.standIn()
                        .ask(server -> Rows.records(
                                server,
                                ROW_FILTER,
                                RowFilter.class,
                                context.standIn().oidOn(server, table),
                                command))
                        .get(0));
        return Optional.of(filter.condition).filter(condition -> !condition.isEmpty());
    }
}
