package io.shardfold.internal.effects.claims;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;

/**
 * The claims of tables that are about to be sharded, made on the nodes' drafts of them while clients still use the old
 * tables. It works in the transaction that gives the tables their new placement, which the map must show.
 *
 * <p>A claim names its row's bucket, so a table that changes its shard key gets new keys beside the old ones.
 */
public final class EarlyClaims {
    private static final String FORGET_DROPPED =
            "SELECT shardfold.forget_key(id) FROM shardfold.claimed_keys WHERE relation IS NULL";

    private final StatementContext context;
    private final Map<ClaimedKey, UUID> secrets = new LinkedHashMap<>();

    /** Registers the keys of these tables, and refuses one that claims cannot express. */
    public EarlyClaims(StatementContext context, Collection<Long> tables) throws SQLException {
        this.context = context;
        register(context, tables);
        for (ClaimedKey key : ClaimedKey.all(context)) {
            if (tables.contains(key.table().oid())) {
                secrets.put(key, UUID.randomUUID());
            }
        }
    }

    /** Takes the keys of these tables off home's list, and puts those that need claims back on under new ids. */
    public static void register(StatementContext context, Collection<Long> tables) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        Collection<Relation> all = context.map().relations();
        boolean dropped = ClaimReconciler.register(
                home,
                all.stream().filter(table -> !tables.contains(table.oid())).toList());
        if (ClaimReconciler.register(home, all) || dropped) {
            context.maintenance().schemaChanged();
        }
    }

    /** Claims the values of the drafts' rows. From now on {@link Claims#settle} follows their changes. */
    public void build(UnaryOperator<String> draftName) throws SQLException {
        arm(draftName);
        for (ClaimedKey key : secrets.keySet()) {
            ClaimReconciler.claimAll(
                    context,
                    context.map().nodes(),
                    key,
                    draftName.apply(key.table().sqlName()));
        }
    }

    /** To be called again when a draft has changed its schema, which the key's function searches. */
    public void arm(UnaryOperator<String> draftName) throws SQLException {
        for (Map.Entry<ClaimedKey, UUID> key : secrets.entrySet()) {
            for (Node node : context.map().nodes()) {
                String table = draftName.apply(key.getKey().table().sqlName());
                ClaimReconciler.define(context.use(node, Access.WRITE), key.getKey(), table, key.getValue());
            }
        }
    }

    /** Deletes the claims of tables that are gone. That takes a while, and nobody need wait for it. */
    public static void forgetDropped(Connection node) throws SQLException {
        Rows.run(node, FORGET_DROPPED);
    }
}
