package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.CatalogMemory;
import io.shardfold.internal.metadata.KeptQuery;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;

/** What a {@link NodeBlueprint} is made of, as home's catalogs have it. */
record HomeDefinitions(
        List<PlacedTable> tables,
        List<PlacedForeignKey.KeyRow> foreignKeys,
        List<SchemaObject> objects,
        List<Dependencies.Dependency> dependencies) {
    private static final KeptQuery TABLES = SchemaSql.scoped("placed-tables");
    private static final KeptQuery FOREIGN_KEYS = SchemaSql.scoped("foreign-keys");
    private static final KeptQuery DEPENDENCIES = SchemaSql.scoped("dependencies");

    static HomeDefinitions read(Connection home, CatalogMemory.Earlier<NodeBlueprint> earlier) throws SQLException {
        List<PlacedTable> tables = earlier.with(
                TABLES.records(home, PlacedTable.class), old -> old.source().tables(), PlacedTable::oid);
        tables.sort(Comparator.comparingLong(PlacedTable::oid));

        List<PlacedForeignKey.KeyRow> keys = earlier.with(
                FOREIGN_KEYS.records(home, PlacedForeignKey.KeyRow.class),
                old -> old.source().foreignKeys(),
                key -> key.child().table());
        keys.sort(Comparator.comparingLong(PlacedForeignKey.KeyRow::oid));

        List<Dependencies.Dependency> dependencies = earlier.with(
                DEPENDENCIES.records(home, Dependencies.Dependency.class),
                old -> old.source().dependencies(),
                Dependencies.Dependency::object);
        dependencies.sort(Comparator.<Dependencies.Dependency>comparingLong(
                        edge -> edge.from().oid())
                .thenComparingLong(edge -> edge.to().oid()));

        return new HomeDefinitions(
                tables,
                keys,
                ObjectReader.update(home, earlier, old -> old.source().objects()),
                dependencies);
    }
}
