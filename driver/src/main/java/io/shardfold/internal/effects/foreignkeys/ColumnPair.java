package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column of a foreign key and the one that it refers to. Types and the operator are qualified.
 *
 * @param collation a COLLATE clause, if the parent's makes different strings equal
 * @param bucketFunction the one for both, if equal values of the two have the same bucket
 */
record ColumnPair(
        Part child,
        Part parent,
        String operator,
        String collation,
        @Nullable String bucketFunction) {
    private static final String QUERY = SqlFile.read(ColumnPair.class, "column-pairs.sql");

    /**
     * @param type the type under any domains
     * @param cast what makes its values comparable with the other column's; mostly empty
     */
    record Part(String name, String type, String cast) {}

    static List<ColumnPair> of(Connection home, CrossingKey key) throws SQLException {
        return SchemaSql.catalog(home, QUERY, ColumnPair.class, key.definition().oid());
    }

    Part at(CrossingKey.Side side) {
        return side == CrossingKey.Side.CHILD ? child : parent;
    }

    String equal(String parentValue, String childValue) {
        return "(%s)%s%s %s (%s)%s"
                .formatted(parentValue, parent.cast(), collation, operator, childValue, child.cast());
    }

    /** The type in which one side reads the value of an event. Integers of either side fit the widest. */
    String valueType(CrossingKey.Side side) {
        boolean integers = Stream.of(child, parent).allMatch(part -> part.type().matches("pg_catalog\\.int[248]"));
        if (integers) {
            return "pg_catalog.int8";
        }
        return side == CrossingKey.Side.PARENT && child.cast().isEmpty() ? child.type() : parent.type();
    }
}
