package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Tells which node a session's work is likely to be on, so that one tenant's transaction keeps to one server. */
public final class Affinity {
    private final StatementContext context;

    Affinity(StatementContext context) {
        this.context = context;
    }

    /** The node of the key that a setting holds, if it plainly holds one. */
    public Optional<Node> ofSetting(String name, KeyKind kind) throws SQLException {
        return ownerOf(context.setting(name), kind);
    }

    private Optional<Node> ownerOf(Optional<String> key, KeyKind kind) throws SQLException {
        ShardMap map = context.map();
        return key.filter(value -> !value.isEmpty())
                .map(kind::bucket)
                .filter(bucket -> bucket != KeyKind.UNKNOWN)
                .map(map::owner);
    }

    /** The node to ask first for a row of this table. It is only a guess. */
    public Optional<Node> likelyNode(Relation table) throws SQLException {
        Relation.Key key = table.key();
        Transaction transaction = context.session.transactions.current();
        NamedTenant kept = transaction == null ? null : transaction.tenant;
        Optional<String> tenant = kept == null ? context.setting(NamedTenant.SETTING) : Optional.of(kept.key());
        Optional<Node> named = key == null ? Optional.empty() : ownerOf(tenant, key.kind());
        return named.isPresent() ? named : nodeInUse();
    }

    /** The one node that the open transaction has used, if there is just one. */
    public Optional<Node> nodeInUse() {
        Transaction transaction = context.session.transactions.current();
        List<Link> used = transaction == null ? List.of() : SerializableCheck.nodesUsedBy(transaction);
        if (used.size() != 1) {
            return Optional.empty();
        }
        Node server = used.get(0).node();
        return server.standby()
                ? context.session.maps.latest().nodes().stream()
                        .filter(node -> node.id() == server.id())
                        .findFirst()
                : Optional.of(server);
    }
}
