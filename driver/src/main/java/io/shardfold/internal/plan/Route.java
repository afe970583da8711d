package io.shardfold.internal.plan;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.sql.Source;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that can hold a statement's rows, known once its parameters are bound.
 *
 * @param keys the shard keys that it can touch; none means that it needs all nodes
 */
public record Route(List<Key> keys) {
    public static final Route ALL = new Route(List.of());

    public sealed interface Key {}

    /** A value of the shard key, or with {@code many} an array of them. */
    public record ShardKey(KeyKind kind, Value value, boolean many) implements Key {}

    /**
     * The node of the row with these values in a key that is unique across nodes, which also has the rows that refer to it
     * by a widened foreign key.
     *
     * @param plain whether the statement does nothing, and returns nothing, on a node that lacks the row
     */
    public record UniqueRow(Relation table, UniqueKey key, List<ShardKey> values, boolean plain) implements Key {}

    /** The shard key that the session's setting of this name holds. If it holds none, any rows. */
    public record Setting(KeyKind kind, String name) implements Key {}

    /** No rows, unless the value is NULL, and then any rows: the first arm of {@code ? IS NULL OR key = ?}. */
    public record UnlessNull(Value value) implements Key {}

    /** The node that the caller has chosen. */
    public record At(Node node) implements Key {}

    /** Where a value comes from. */
    public sealed interface Value {
        @Nullable
        Object in(Source sql, List<Parameter> parameters);
    }

    /** A parameter, counted from 1. */
    public record Bound(int number) implements Value {
        @Override
        public @Nullable Object in(Source sql, List<Parameter> parameters) {
            return parameters.get(number - 1).value();
        }
    }

    /** One of {@link Source#constants()}, so that statements that differ only in those can share the route. */
    public record Constant(int index, boolean negated) implements Value {
        @Override
        public Object in(Source sql, List<Parameter> parameters) {
            Object value = sql.constants().get(index);
            if (!negated) {
                return value;
            }
            return value instanceof Long number ? (Object) (-number) : ((BigDecimal) value).negate();
        }
    }

    /** NULL, or a constant in the text of a view. */
    public record Fixed(@Nullable Object value) implements Value {
        @Override
        public @Nullable Object in(Source sql, List<Parameter> parameters) {
            return value;
        }
    }

    /** Whether finding the node may take more than one try. */
    public boolean looksUpRow() {
        return keys.stream().anyMatch(UniqueRow.class::isInstance);
    }

    /** The route's key, if that is one value of the shard key. */
    public Optional<ShardKey> soleKey() {
        return keys.size() == 1 && keys.get(0) instanceof ShardKey key && !key.many()
                ? Optional.of(key)
                : Optional.empty();
    }

    public boolean isAll() {
        return keys.isEmpty();
    }
}
