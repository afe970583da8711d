package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A node, and the buckets that it owns as the text of an {@code int4multirange}. */
record NodeShare(Node node, String buckets) {
    private static final String QUERY = """
            SELECT n.id, n.host, n.port, n.database, coalesce(
                (SELECT pg_catalog.range_agg(pg_catalog.int4range(first_bucket, last_bucket, '[]'))::text
                 FROM shardfold.bucket_range WHERE node_id = n.id), '{}')
            FROM shardfold.node n ORDER BY n.id""";

    /** Not taken from the map, which may date from before the wait for the schema lock. */
    static List<NodeShare> read(Connection home) throws SQLException {
        return Rows.query(home, QUERY, row -> new NodeShare(Node.read(row), row.getString(5)));
    }

    static List<Node> nodes(List<NodeShare> shares) {
        return shares.stream().map(NodeShare::node).toList();
    }
}
