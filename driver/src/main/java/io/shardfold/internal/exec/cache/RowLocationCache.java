package io.shardfold.internal.exec.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Remembers on which node a row was last seen by its unique key. A plain lookup that finds the row there is done, since
 * no other node can have one. If it finds nothing it has had no effect, and the claim says where to look.
 */
public final class RowLocationCache {
    private record Row(long table, String key, List<String> values) {}

    /** A wrong entry costs a round trip and nothing else, so all clusters of the JVM can share this. */
    private static final Cache<Row, Node> LAST_SEEN =
            Caffeine.newBuilder().maximumSize(100_000).executor(Runnable::run).build();

    /** Runs the statement on a node. */
    public interface Attempt {
        Result on(Node node) throws SQLException;
    }

    private RowLocationCache() {}

    /** Empty if all nodes must be asked: the claim cannot be read, or the row may have just left the node that it names. */
    public static Optional<Result> lookUp(
            StatementContext context, Route.UniqueRow lookup, List<String> values, Attempt attempt)
            throws SQLException {
        Row row = new Row(lookup.table().oid(), lookup.key().name(), values);
        List<Node> nodes = context.map().nodesWithRows();
        Node seen = LAST_SEEN.getIfPresent(row);
        Node guess = seen != null
                ? seen
                : context.affinity().likelyNode(lookup.table()).orElse(null);
        if (guess != null && nodes.contains(guess)) {
            Result result = attempt.on(guess);
            if (foundRow(result)) {
                if (seen == null) {
                    LAST_SEEN.put(row, guess);
                }
                return Optional.of(result);
            }
            result.close();
            LAST_SEEN.invalidate(row);
        }
        Claims.Location claimed =
                Claims.locate(context, lookup.table(), lookup.key(), values).orElse(null);
        if (claimed == null) {
            return Optional.empty();
        }
        if (claimed.taken()) {
            LAST_SEEN.put(row, claimed.node());
        }
        Result result = attempt.on(claimed.node());
        if (!claimed.taken() || foundRow(result) || !context.movingRows().mustFollow(lookup.table())) {
            return Optional.of(result);
        }
        result.close();
        return Optional.empty();
    }

    private static boolean foundRow(Result result) throws SQLException {
        return result.hasRows() ? result.cursor().hasNext() : result.count() > 0;
    }
}
