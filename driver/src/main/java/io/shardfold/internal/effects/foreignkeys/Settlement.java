package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Does what the servers have logged for their crossing keys. Actions come first, round by round, since each can set off
 * more. The checks then see the rows as the statement leaves them.
 */
final class Settlement {
    private static final String DRAIN = "SELECT * FROM shardfold.drain_key_events(?, ?)";

    private final StatementContext context;
    private final ForeignKeys.HomeWrites homeWrites;
    private final CrossingKeys keys;
    private final List<EventFeed> feeds = new ArrayList<>();

    /** Actions that may have left a row with the old value: a default can equal it, and a snapshot can hide a row. */
    private final List<List<KeyEvent>> doubtful = new ArrayList<>();

    Settlement(StatementContext context, ForeignKeys.HomeWrites homeWrites) throws SQLException {
        this.context = context;
        this.homeWrites = homeWrites;
        this.keys = CrossingKeys.of(context.map());
    }

    /**
     * @param due whether to take up the checks that were deferred
     * @return whether the transaction is putting off any key at this moment
     */
    boolean run(Collection<Node> servers, boolean due) throws SQLException {
        String[] deferred = keys.deferrable().stream()
                .filter(key -> context.isDeferred(
                        key.child().schema(), key.key().name(), key.definition().initiallyDeferred()))
                .map(CrossingKey::label)
                .toArray(String[]::new);
        for (Collection<Node> sources = servers; !sources.isEmpty(); ) {
            List<EventFeed> drained = context.onEach(
                    List.copyOf(sources), Access.READ, (node, server) -> new EventFeed(server, DRAIN, deferred, due));
            feeds.addAll(drained);
            sources = act(drained);
        }
        for (List<KeyEvent> alike : doubtful) {
            requireGone(alike);
        }
        EventFeed.check(context, feeds);
        return deferred.length > 0;
    }

    /** Returns the servers that may have logged more. */
    private Set<Node> act(List<EventFeed> drained) throws SQLException {
        record Alike(long key, KeyEvent.Kind kind) {}
        Map<Alike, List<KeyEvent>> groups =
                new TreeMap<>(Comparator.comparingLong(Alike::key).thenComparing(Alike::kind));
        for (EventFeed feed : drained) {
            for (KeyEvent event : feed.actions()) {
                groups.computeIfAbsent(
                                new Alike(keys.labeled(event.key()).definition().oid(), event.kind()),
                                unused -> new ArrayList<>())
                        .add(event);
            }
        }
        Set<Node> more = new HashSet<>();
        for (List<KeyEvent> alike : groups.values()) {
            CrossingKey key = keys.labeled(alike.get(0).key());
            act(key, alike);
            if (!key.isOnNodes(CrossingKey.Side.CHILD)) {
                // The nodes say nothing of what a change to their copy of a reference table has set off.
                more.addAll(context.nodesWritten());
            }
        }
        more.addAll(ForeignKeys.announced(context));
        return more;
    }

    private void act(CrossingKey key, List<KeyEvent> alike) throws SQLException {
        boolean onDelete = alike.get(0).kind() == KeyEvent.Kind.DELETED;
        SqlAction action =
                () -> new KeyEnds(context, key).act(onDelete ? KeyRequest.DELETED : KeyRequest.UPDATED, alike);
        if (key.isOnNodes(CrossingKey.Side.CHILD)) {
            new Rekeying(context.map())
                    .update(key.child(), key.key().assigns(onDelete))
                    .around(context, action.asWork());
        } else {
            homeWrites.around(action);
        }
        if (context.keepsSnapshot() || actionOf(key, alike) == ForeignKey.Action.SET_DEFAULT) {
            doubtful.add(alike);
        }
    }

    private void requireGone(List<KeyEvent> alike) throws SQLException {
        CrossingKey key = keys.labeled(alike.get(0).key());
        List<KeyEvent> left = KeyChecks.broken(new KeyEnds(context, key), alike);
        if (!left.isEmpty()) {
            throw actionOf(key, alike) == ForeignKey.Action.SET_DEFAULT
                    ? KeyChecks.violation(key, left.get(0))
                    : Failures.retryTransaction("a row of %s has changed since the transaction began"
                            .formatted(key.child().name()));
        }
    }

    private static ForeignKey.Action actionOf(CrossingKey key, List<KeyEvent> alike) {
        return alike.get(0).kind() == KeyEvent.Kind.DELETED
                ? key.definition().onDelete()
                : key.definition().onUpdate();
    }
}
