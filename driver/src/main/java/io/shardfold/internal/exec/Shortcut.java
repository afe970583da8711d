package io.shardfold.internal.exec;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** All that is left of the plan of a statement which one shard key sends to one node, as it is and with nothing to follow. */
public final class Shortcut {
    private final Route.Value key;
    private final ToIntFunction<@Nullable Object> bucketOfKey;
    private final Access access;

    /** {@code bucketOfKey} may give {@link KeyKind#UNKNOWN}. */
    public Shortcut(Route.Value key, ToIntFunction<@Nullable Object> bucketOfKey, Access access) {
        this.key = key;
        this.bucketOfKey = bucketOfKey;
        this.access = access;
    }

    /** For a plan that {@code source} needs nothing beside. */
    @SuppressWarnings("ReferenceEquality") // A plan that sends a statement as it is holds that very object.
    static Optional<Shortcut> of(Plan plan, Source source) {
        return plan instanceof Plan.Routed routed
                        && routed.sql() == source
                        && routed.route().keys().size() == 1
                        && routed.route().keys().get(0) instanceof Route.ShardKey key
                        && !key.many()
                ? Optional.of(
                        new Shortcut(key.value(), key.kind()::bucket, routed.writes() ? Access.WRITE : Access.READ))
                : Optional.empty();
    }

    /** Null if only a server can say what the key equals. */
    @Nullable
    Node node(ShardMap map, Request request) {
        int bucket = bucketOfKey.applyAsInt(key.in(request.source(), request.parameters()));
        return bucket == KeyKind.UNKNOWN ? null : map.owner(bucket);
    }

    public Access access() {
        return access;
    }
}
