package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A node, and the buckets that it owns as the text of an {@code int4multirange}. */
public record NodeShare(Node node, String buckets) {
    private static final String QUERY = """
            SELECT n.*, coalesce(
                (SELECT pg_catalog.range_agg(pg_catalog.int4range(first_bucket, last_bucket, '[]'))::text
                 FROM shardfold.bucket_range WHERE node_id = n.id), '{}') AS buckets
            FROM (%s) n ORDER BY n.id""".formatted(Node.ALL);

    private static final String SHARDED = """
            SELECT (pg_catalog.pg_identify_object('pg_catalog.pg_class'::regclass, relation, 0)).identity
            FROM shardfold.placed_tables() WHERE sharded ORDER BY 1""";

    private static final String HAS_SHARE = "SELECT pg_catalog.to_regclass('shardfold.share') IS NOT NULL";
    private static final String OWNS = "SELECT buckets = ?::int4multirange FROM shardfold.share";

    private static final String OWNS_IN_FORMAT_1 = """
            SELECT NOT EXISTS (
                SELECT FROM pg_catalog.pg_constraint WHERE conname = 'shardfold_bucket'
                    AND pg_catalog.strpos(pg_catalog.pg_get_constraintdef(oid), pg_catalog.quote_literal(?)) = 0)""";

    /** Not taken from the map, which may date from before the wait for the schema lock. */
    public static List<NodeShare> read(Connection home) throws SQLException {
        return Rows.query(home, QUERY, row -> new NodeShare(Node.read(row), row.getString("buckets")));
    }

    /** Whether the node has the sharded tables that home lists, and accepts the rows of just these buckets. */
    public boolean agreesWith(Connection home, Connection server) throws SQLException {
        List<String> tables = Rows.texts(home, SHARDED);
        return tables.equals(Rows.texts(server, SHARDED))
                && (tables.isEmpty()
                        || Rows.test(server, Rows.test(server, HAS_SHARE) ? OWNS : OWNS_IN_FORMAT_1, buckets));
    }

    /** Makes the node accept the rows of just these buckets. */
    public void own(Connection server) throws SQLException {
        SchemaSql.execute(server, "CALL shardfold.own_buckets(%s)".formatted(Quote.literal(buckets)));
    }

    static List<Node> nodes(List<NodeShare> shares) {
        return shares.stream().map(NodeShare::node).toList();
    }
}
