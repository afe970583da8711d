package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns a route into nodes, given a statement's constants and parameters. */
final class Router {
    private final StatementContext context;

    Router(StatementContext context) {
        this.context = context;
    }

    /** The one node of a route, or null if it has several. */
    @Nullable
    Node one(Route route, Source sql, List<Parameter> parameters) throws SQLException {
        int bucket = bucket(route, sql, parameters);
        if (bucket != KeyKind.UNKNOWN) {
            return context.map().owner(bucket);
        }
        List<Node> nodes = nodes(route, sql, parameters);
        return nodes.size() == 1 ? nodes.get(0) : null;
    }

    /** {@link KeyKind#UNKNOWN} unless the route is one shard key that the client can hash. */
    static int bucket(Route route, Source sql, List<Parameter> parameters) {
        Route.ShardKey key = route.soleKey().orElse(null);
        return key == null ? KeyKind.UNKNOWN : key.kind().bucket(key.value().in(sql, parameters));
    }

    /** The nodes of a route, in the map's order. A statement that can touch no row still needs one to answer it. */
    List<Node> nodes(Route route, Source sql, List<Parameter> parameters) throws SQLException {
        ShardMap map = context.map();
        Set<Node> found = new HashSet<>();
        for (Route.Key key : route.keys()) {
            if (!add(key, sql, parameters, found)) {
                return map.nodesWithRows();
            }
        }
        if (found.isEmpty()) {
            return route.isAll() ? map.nodesWithRows() : map.nodesWithRows().subList(0, 1);
        }
        return map.nodes().stream().filter(found::contains).toList();
    }

    /** False if the key does not narrow the route: only a server can tell what its value equals, or its row may move. */
    private boolean add(Route.Key key, Source sql, List<Parameter> parameters, Set<Node> found) throws SQLException {
        if (key instanceof Route.At at) {
            found.add(at.node());
            return true;
        }
        if (key instanceof Route.Setting setting) {
            Optional<Node> owner = context.affinity().ofSetting(setting.name(), setting.kind());
            owner.ifPresent(found::add);
            return owner.isPresent();
        }
        if (key instanceof Route.UnlessNull test) {
            return test.value().in(sql, parameters) != null;
        }
        if (key instanceof Route.UniqueRow row) {
            Optional<List<String>> values = values(row, sql, parameters);
            boolean moves = context.movingRows().mustFollow(row.table());
            Optional<Claims.Location> claimed =
                    values.isEmpty() ? Optional.empty() : Claims.locate(context, row.table(), row.key(), values.get());
            Optional<Node> certain =
                    claimed.filter(at -> !(moves && at.taken())).map(Claims.Location::node);
            certain.ifPresent(found::add);
            return certain.isPresent();
        }
        Route.ShardKey shardKey = (Route.ShardKey) key;
        Object value = shardKey.value().in(sql, parameters);
        if (shardKey.many() != value instanceof Object[]) {
            return value == null;
        }
        for (Object one : value instanceof Object[] array ? Arrays.asList(array) : Collections.singletonList(value)) {
            int bucket = shardKey.kind().bucket(one);
            if (bucket == KeyKind.UNKNOWN) {
                return false;
            }
            found.add(context.map().owner(bucket));
        }
        return true;
    }

    /** A unique key's values as text, if each is plainly a value of its column's kind. */
    static Optional<List<String>> values(Route.UniqueRow row, Source sql, List<Parameter> parameters) {
        List<String> values = new ArrayList<>();
        for (Route.ShardKey column : row.values()) {
            Object value = column.value().in(sql, parameters);
            if (value == null || value instanceof BigDecimal || column.kind().bucket(value) == KeyKind.UNKNOWN) {
                return Optional.empty();
            }
            values.add(value.toString());
        }
        return Optional.of(values);
    }
}
