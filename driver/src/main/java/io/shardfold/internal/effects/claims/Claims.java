package io.shardfold.internal.effects.claims;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.MapLoader;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Unique keys that span nodes. Each row claims the digest of its value on the node that the digest hashes to, in the
 * transaction that writes the row, so equal values meet in one index wherever their rows are. The nodes' side is in
 * {@code node-claims.sql}.
 */
public final class Claims {
    /** Claims that do not match their table's rows. */
    public record Mismatch(Relation table, String problem) {}

    /**
     * What a claim says of a value. A row that moves gives up its claim and takes it again in one commit, so its value is
     * always {@code taken}, while its node may be out of date at once.
     *
     * @param node that of the row, or some node if there is no row
     */
    public record Location(Node node, boolean taken) {}

    private Claims() {}

    /**
     * Claims and releases the values of the rows that this statement has changed on nodes, directly or not. A node
     * refuses to commit changes that were not settled. Those of a deferred key wait until it falls due.
     *
     * @throws SQLException 23505 if a value is taken
     */
    public static void settle(StatementContext context) throws SQLException {
        settle(context, change -> {});
    }

    /** The same for several statements at once. Returns whether a value has passed from one row to another, for which their order matters. */
    public static boolean settlePassing(StatementContext context) throws SQLException {
        Set<String> released = new HashSet<>();
        Set<String> claimed = new HashSet<>();
        settle(context, change -> (change.isClaim() ? claimed : released).add(change.key() + change.digest()));
        return !Collections.disjoint(released, claimed);
    }

    private static void settle(StatementContext context, Consumer<ClaimChange> observer) throws SQLException {
        if (context.clock().unread(() -> settle(context, context.nodesWritten(), observer))) {
            context.whenConstraintsFallDue(
                    Claims.class, atDue -> settle(atDue, atDue.nodesWrittenInTransaction(), change -> {}));
        }
    }

    /** Returns whether the transaction is putting off any deferrable key at this moment. */
    private static boolean settle(StatementContext context, List<Node> nodes, Consumer<ClaimChange> observer)
            throws SQLException {
        LongStream.Builder deferred = LongStream.builder();
        LongStream.Builder due = LongStream.builder();
        for (Relation table : context.map().withDeferrableClaims()) {
            for (UniqueKey key : table.uniqueKeys()) {
                UniqueKey.Claim claim = key.claim();
                if (claim != null && key.hasDeferrableClaims()) {
                    boolean initially = claim.timing() == UniqueKey.Timing.INITIALLY_DEFERRED;
                    (context.isDeferred(table.schema(), key.name(), initially) ? deferred : due).add(claim.id());
                }
            }
        }
        long[] putOff = deferred.build().toArray();
        new ClaimRouter(context, ClaimViolation.ON_WRITE)
                .observedBy(observer)
                .deliver(
                        nodes,
                        "SELECT * FROM shardfold.drain_claims(?, ?)",
                        putOff,
                        due.build().toArray());
        return putOff.length > 0;
    }

    /** Whether an UPDATE that assigns these columns can change the table's claims. Cascades are not considered. */
    public static boolean mayChange(Relation table, Collection<String> assigned) {
        return table.uniqueKeys().stream().anyMatch(key -> key.claimed() && mayChange(table, key.claim(), assigned));
    }

    private static boolean mayChange(Relation table, UniqueKey.@Nullable Claim claim, Collection<String> assigned) {
        if (claim == null || table.key() == null || table.triggers().contains(Relation.Event.UPDATE)) {
            return true;
        }
        return assigned.contains(table.key().column())
                || table.columns().stream()
                        .filter(column -> claim.inputs().contains(column.name()))
                        .anyMatch(column -> assigned.contains(column.name()) || column.isComputed());
    }

    /**
     * Where the row is whose key columns equal these values. Empty if finding it takes asking every node: for a type other
     * than integer, text and uuid, say.
     */
    public static Optional<Location> locate(
            StatementContext context, Relation table, UniqueKey key, List<String> values) throws SQLException {
        UniqueKey.Claim claim = key.claim();
        Optional<UUID> digest = ClaimDigest.of(table, key.columns(), values);
        if (claim == null || key.hasDeferrableClaims() || digest.isEmpty()) {
            return Optional.empty();
        }
        ShardMap map = context.map();
        Node keeper = map.owner(KeyKind.UUID.bucket(digest.get()));
        return Rows.one(
                context.use(keeper, Access.READ),
                "SELECT shardfold.claim_holder(?, ?)",
                row -> {
                    int bucket = row.getInt(1);
                    boolean taken = !row.wasNull();
                    return bucket < 0
                            ? Optional.empty()
                            : Optional.of(new Location(taken ? map.owner(bucket) : keeper, taken));
                },
                claim.id(),
                digest.get());
    }

    /**
     * Makes the nodes keep exactly the keys that the map calls for, after DDL or a change of placement or of nodes.
     *
     * @throws SQLException 23505 if the rows break a new key, or a refusal if claims cannot express it
     */
    public static void reconcile(StatementContext context) throws SQLException {
        reconcile(context, CatalogScope.EVERYTHING);
    }

    /** The same for the keys of some tables. */
    public static void reconcile(StatementContext context, CatalogScope tables) throws SQLException {
        if (!context.map().nodes().isEmpty()) {
            context.atomically(() -> new ClaimReconciler(context, tables).run());
        }
    }

    /** Compares all claims with the rows. The caller keeps writers out, or reads from one snapshot. */
    public static List<Mismatch> verify(StatementContext context) throws SQLException {
        List<Mismatch> mismatches = new ArrayList<>();
        for (ClaimedKey key : ClaimedKey.all(context)) {
            ClaimAudit.problem(context, key).ifPresent(problem -> mismatches.add(new Mismatch(key.table(), problem)));
        }
        return mismatches;
    }

    /** The keys for which {@link #reconcile} would refuse. It writes to home's catalog, so the caller must roll back. */
    public static List<Obstacle> obstacles(Connection home, ShardMap map) throws SQLException {
        List<Obstacle> obstacles = new ArrayList<>();
        boolean changed = ClaimReconciler.register(home, map.relations());
        ClaimedKey.read(home, changed ? MapLoader.load(home) : map, CatalogScope.EVERYTHING, obstacles);
        return obstacles;
    }
}
