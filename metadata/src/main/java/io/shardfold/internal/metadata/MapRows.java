package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** What the map is made of, but for the nodes: the rows of the queries in {@code map/}. */
record MapRows(
        List<RelationRow> relations,
        List<MapBuilder.ColumnRow> columns,
        List<ConstraintRows.IndexRow> indexes,
        List<ConstraintRows.ForeignKeyRow> foreignKeys,
        List<ConstraintRows.DeclarationRow> declarations,
        List<RoutineRow> routines,
        List<Expression> expressions,
        List<XmlHolder> xmlHolders,
        List<Trigger> triggers) {
    private static final List<KeptQuery> QUERIES = Stream.of(
                    "relations",
                    "columns",
                    "unique-indexes",
                    "foreign-keys",
                    "declarations",
                    "routines",
                    "expressions",
                    "xml-holders",
                    "triggers")
            .map(name -> CatalogScope.query(SqlFile.read(MapRows.class, "map/" + name + ".sql")))
            .toList();

    record Expression(long object, String sql) {}

    record XmlHolder(long object, String name) {}

    static MapRows read(Connection home, CatalogMemory.Earlier<MapRows> earlier, MapLoader.Qualifier qualifier)
            throws SQLException {
        try (KeptQuery.Results fresh = new KeptQuery.Results(home, QUERIES)) {
            return new MapRows(
                    earlier.with(
                            fresh.next(row -> RelationRow.read(row, qualifier)), MapRows::relations, RelationRow::oid),
                    earlier.with(
                            fresh.next(Rows.reader(MapBuilder.ColumnRow.class)),
                            MapRows::columns,
                            MapBuilder.ColumnRow::relation),
                    earlier.with(
                            fresh.next(ConstraintRows.IndexRow::read),
                            MapRows::indexes,
                            ConstraintRows.IndexRow::relation),
                    earlier.with(
                            fresh.next(Rows.reader(ConstraintRows.ForeignKeyRow.class)),
                            MapRows::foreignKeys,
                            ConstraintRows.ForeignKeyRow::relation),
                    earlier.with(
                            fresh.next(Rows.reader(ConstraintRows.DeclarationRow.class)),
                            MapRows::declarations,
                            ConstraintRows.DeclarationRow::relation),
                    inOrder(earlier.with(fresh.next(RoutineRow::read), MapRows::routines, row -> row.code()
                            .oid())),
                    earlier.with(fresh.next(Rows.reader(Expression.class)), MapRows::expressions, Expression::object),
                    earlier.with(fresh.next(Rows.reader(XmlHolder.class)), MapRows::xmlHolders, XmlHolder::object),
                    fresh.next(Rows.reader(Trigger.class)));
        }
    }

    /** The order of a name's overloads must not depend on which of them was read last. */
    private static List<RoutineRow> inOrder(List<RoutineRow> routines) {
        return routines.stream()
                .sorted(Comparator.comparingLong(row -> row.code().oid()))
                .toList();
    }
}
