package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.move.StrayRows;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A write whose foreign keys carry a change into shard keys. The nodes run it with their guards off, so PostgreSQL itself
 * cascades, fires triggers and applies policies. The rows that are then on the wrong node are moved as they are.
 */
public final class Rekeying {
    private static final String SET = "SELECT pg_catalog.set_config('shardfold.rekeying', ?, true)";

    /** The columns of a table that are assigned. */
    private record Change(long root, Set<String> columns) {}

    private final ShardMap map;
    private final Set<Change> seen = new HashSet<>();

    /** By root, the tables whose shard key may change. */
    private final Map<Long, Relation> rekeyed = new LinkedHashMap<>();

    /** Those all of whose rows with an old shard key get the new one. */
    private final Set<Long> rekeyedWhole = new HashSet<>();

    private boolean cascades;

    public Rekeying(ShardMap map) {
        this.map = map;
    }

    /** Adds an UPDATE of these columns, with all that it cascades to on the same node. */
    public Rekeying update(Relation table, Collection<String> assigned) {
        follow(table, assigned);
        return this;
    }

    /** Adds a DELETE from a reference table. */
    public void delete(Relation table) {
        keysTo(table, (child, key) -> follow(child, key.assigns(true)));
    }

    /** Whether some foreign key takes part in the change. */
    public boolean cascadesIntoShardKeys() {
        return cascades;
    }

    private void follow(Relation table, Collection<String> assigned) {
        if (assigned.isEmpty() || !seen.add(new Change(table.root(), Set.copyOf(assigned)))) {
            return;
        }
        if (table.key() != null && assigned.contains(table.key().column())) {
            rekeyed.put(table.root(), table);
        }
        keysTo(table, (child, key) -> {
            List<String> carried = IntStream.range(0, key.columns().size())
                    .filter(i -> assigned.contains(key.parentColumns().get(i)))
                    .mapToObj(key.columns()::get)
                    .toList();
            if (!carried.isEmpty() && key.definition().onUpdate().changesRows()) {
                follow(child, key.definition().onUpdate() == ForeignKey.Action.CASCADE ? carried : key.columns());
                cascades |= child.key() != null && carried.contains(child.key().column());
                if (child.key() != null
                        && key.columns().equals(List.of(child.key().column()))) {
                    rekeyedWhole.add(child.root());
                }
            }
        });
    }

    /** Visits the keys to a table that the nodes have. */
    private void keysTo(Relation parent, BiConsumer<Relation, ForeignKey> visitor) {
        for (Relation child : map.relations()) {
            for (ForeignKey key : child.key() == null ? List.<ForeignKey>of() : child.foreignKeys()) {
                if (!key.crosses()
                        && !key.definition().inherited()
                        && map.relation(key.parent()).orElseThrow().root() == parent.root()) {
                    visitor.accept(child, key);
                }
            }
        }
    }

    /** Runs the write, inside a transaction. It costs nothing more if no shard key can change. */
    public <T extends @Nullable Object> T around(StatementContext context, SqlWork<T> write) throws SQLException {
        if (rekeyed.isEmpty()) {
            return write.run();
        }
        for (Relation table : rekeyed.values()) {
            refuseWhatWouldNotice(table);
        }
        List<Node> nodes = map.nodesWithRows();
        context.onEach(nodes, Access.WRITE, (node, server) -> Rows.text(server, SET, "on"));
        T result;
        try {
            result = write.run();
        } catch (SQLException e) {
            throw explain(e);
        }
        context.onEach(nodes, Access.WRITE, (node, server) -> Rows.text(server, SET, ""));
        StrayRows.sendToOwners(context, rekeyed.values());
        return result;
    }

    private void refuseWhatWouldNotice(Relation table) throws SQLException {
        Reach code = map.code().ofWrite(table.oid());
        if (table.triggers().contains(Relation.Event.UPDATE)
                && (code.dynamic() || !code.sharded().isEmpty())) {
            throw Errors.refusal(
                    "a foreign key may change the shard key of %s, whose triggers may use sharded rows of two nodes"
                            .formatted(table.name()),
                    "Disable the triggers for the change.");
        }
        List<Refusal> refusals = new ArrayList<>();
        keysTo(table, (child, key) -> {
            // It would give the new shard key to rows whose own key says nothing of it.
            if (key.widened()
                    && key.definition().onUpdate() == ForeignKey.Action.CASCADE
                    && !rekeyedWhole.contains(child.root())) {
                refusals.add(WidenedKeys.crossing(
                        "a foreign key may change the shard key of %s".formatted(table.name()), child, key));
            }
        });
        Refusal.throwIfPresent(refusals.stream().findFirst());
    }

    /** A row that has its new shard key and its old node finds none of its new parents. */
    private SQLException explain(SQLException error) {
        return WidenedKeys.violated(error, map)
                .filter(violated -> rekeyed.containsKey(violated.child().root())
                        || violated.key().widened())
                .filter(violated -> violated.key().widened() || violated.byChild())
                .filter(violated ->
                        map.relation(violated.key().parent()).orElseThrow().key() != null)
                .<SQLException>map(violated -> WidenedKeys.crossing(
                                "the statement changes shard keys", violated.child(), violated.key())
                        .toException())
                .orElse(error);
    }
}
