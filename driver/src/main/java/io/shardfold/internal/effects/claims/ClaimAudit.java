package io.shardfold.internal.effects.claims;

import io.shardfold.internal.cluster.commit.ProvisionalClaims;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks one key's claims against its rows, by a checksum for each bucket of claims. */
final class ClaimAudit {
    private static final String OF_ROWS = """
            SELECT shardfold.bucket(digest), pg_catalog.sum(pg_catalog.uuid_hash_extended(digest, holder))
            FROM shardfold.claim_values(?::regclass, ?) GROUP BY 1""";

    /** Claims on a node that does not own their bucket are never found, so the node is part of the place. */
    private record Place(Node keeper, int bucket) {}

    private ClaimAudit() {}

    static Optional<String> problem(StatementContext context, ClaimedKey key) throws SQLException {
        ShardMap map = context.map();
        Map<Place, BigDecimal> balance = new HashMap<>();
        List<String> standing = new ArrayList<>();
        for (Node node : map.nodes()) {
            standing.addAll(ProvisionalClaims.standing(context.use(node, Access.READ)));
        }
        for (Node node : map.nodes()) {
            Connection connection = context.use(node, Access.READ);
            Rows.query(
                    connection,
                    OF_ROWS,
                    row -> balance.merge(
                            new Place(map.owner(row.getInt(1)), row.getInt(1)), row.getBigDecimal(2), BigDecimal::add),
                    key.table().sqlName(),
                    key.valueSql());
            Rows.query(
                    connection,
                    "SELECT * FROM shardfold.claim_sums(?, ?::uuid[])",
                    row -> balance.merge(
                            new Place(node, row.getInt(1)), row.getBigDecimal(2).negate(), BigDecimal::add),
                    key.id(),
                    standing.toArray(String[]::new));
        }
        long wrong =
                balance.values().stream().filter(total -> total.signum() != 0).count();
        return wrong == 0
                ? Optional.empty()
                : Optional.of(
                        "the claims of key \"%s\" differ from its rows in %s bucket(s); drop the key and add it again"
                                .formatted(key.name(), wrong));
    }
}
