package io.shardfold.internal.effects.claims;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A claimed index, and the SQL by which a node works out what a row claims.
 *
 * @param valueSql an expression over the table's columns that gives a {@code shardfold.claim_value}, or NULL for a row
 *     that the index does not constrain
 */
record ClaimedKey(Relation table, String name, UniqueKey.Claim claim, String valueSql) {
    private static final String DEFINITIONS = SqlFile.read(ClaimedKey.class, "definitions.sql");

    private record PartRow(long id, boolean nullsEqual, boolean readsWholeRow, String predicate, KeyPart part) {}

    /** The keys of the session's map that have claims. Refuses one that claims cannot express. */
    static List<ClaimedKey> all(StatementContext context) throws SQLException {
        return of(context, CatalogScope.EVERYTHING);
    }

    /** The same for some tables. */
    static List<ClaimedKey> of(StatementContext context, CatalogScope tables) throws SQLException {
        List<Obstacle> obstacles = new ArrayList<>();
        List<ClaimedKey> keys = read(context.use(Node.HOME, Access.READ), context.map(), tables, obstacles);
        Obstacle.refuseFirst(obstacles);
        return keys;
    }

    /** The keys that claims can express. Each of the others adds an obstacle. */
    static List<ClaimedKey> read(Connection home, ShardMap map, CatalogScope tables, List<Obstacle> obstacles)
            throws SQLException {
        Long[] ids = ids(map, tables).toArray(Long[]::new);
        if (ids.length == 0) {
            return List.of();
        }
        Map<Long, List<PartRow>> rows = Rows.records(home, DEFINITIONS, PartRow.class, (Object) ids).stream()
                .collect(groupingBy(PartRow::id));
        List<ClaimedKey> keys = new ArrayList<>();
        for (Relation table : map.relations()) {
            for (UniqueKey key : table.uniqueKeys()) {
                UniqueKey.Claim claim = key.claim();
                List<PartRow> parts = claim == null ? null : rows.get(claim.id());
                if (claim != null && parts != null) {
                    whyInexpressible(parts)
                            .ifPresentOrElse(
                                    reason -> obstacles.add(obstacle(table, key.name(), reason)),
                                    () -> keys.add(new ClaimedKey(table, key.name(), claim, valueSql(table, parts))));
                }
            }
        }
        keys.sort(Comparator.comparingLong(key -> key.table().oid()));
        return keys;
    }

    static Set<Long> ids(ShardMap map, CatalogScope tables) {
        return map.relations().stream()
                .filter(table -> tables.contains(table.oid()))
                .flatMap(table -> table.uniqueKeys().stream())
                .map(UniqueKey::claim)
                .filter(Objects::nonNull)
                .map(UniqueKey.Claim::id)
                .collect(Collectors.toSet());
    }

    long id() {
        return claim.id();
    }

    /**
     * The body of the trigger function. It names the columns only in text, and is made
     * again after it. Columns become variables because PL/pgSQL evaluates a bare expression without starting a query.
     */
    String captureSql() {
        return """
                -- For %6$s updates
                <<shardfold_capture>>
                DECLARE
                    shardfold_old ALIAS FOR OLD;
                    shardfold_new ALIAS FOR NEW;
                    released shardfold.claim_value;
                    claimed shardfold.claim_value;
                    pair text;
                BEGIN
                    IF TG_OP = 'UPDATE' THEN
                        IF record_image_eq(ROW(%4$s), ROW(%5$s)) THEN
                            pair := set_config('shardfold.claim_pair', '', true);
                            RETURN shardfold_new;
                        END IF;
                    END IF;
                    IF TG_OP <> 'INSERT' THEN
                        DECLARE %2$s
                        BEGIN shardfold_capture.released := %1$s; END;
                    END IF;
                    IF TG_OP <> 'DELETE' THEN
                        DECLARE %3$s
                        BEGIN shardfold_capture.claimed := %1$s; END;
                    END IF;
                    pair := set_config('shardfold.claim_pair', CASE
                        WHEN released.digest IS NOT DISTINCT FROM claimed.digest
                         AND released.holder IS NOT DISTINCT FROM claimed.holder THEN ''
                        ELSE ARRAY[released, claimed]::text END, true);
                    RETURN NULL;
                END""".formatted(
                        valueSql,
                        variables("shardfold_old"),
                        variables("shardfold_new"),
                        fields("shardfold_old"),
                        fields("shardfold_new"),
                        firingColumns().isEmpty() ? "all" : "its columns'");
    }

    /** None if any update must fire the triggers. */
    List<String> firingColumns() {
        return table.ifOnlyAssigned(inputs().map(Column::name).toList());
    }

    private Stream<Column> inputs() {
        return table.columns().stream()
                .filter(column ->
                        claim.inputs().contains(column.name()) || column.name().equals(shardKey(table)));
    }

    private String fields(String row) {
        return inputs().map(column -> row + "." + Quote.name(column.name())).collect(joining(", "));
    }

    private String variables(String row) {
        return inputs().map(column -> "%1$s %2$s%3$s := %4$s.%1$s;"
                        .formatted(Quote.name(column.name()), column.plainType(), column.collateSql(), row))
                .collect(joining(" "));
    }

    private static Optional<String> whyInexpressible(List<PartRow> rows) {
        if (rows.get(0).readsWholeRow()) {
            return Optional.of("it reads the whole row");
        }
        return rows.stream()
                .map(PartRow::part)
                .filter(part -> part.canonicalText().isEmpty())
                .findFirst()
                .map(part -> "Shardfold cannot tell when two values of " + part.label() + " are equal");
    }

    private static String valueSql(Relation table, List<PartRow> rows) {
        PartRow index = rows.get(0);
        List<KeyPart> parts = rows.stream().map(PartRow::part).toList();
        String bytes = parts.stream()
                .map(part -> "shardfold.key_bytes(" + part.canonicalText().orElseThrow() + ")")
                .collect(joining(" || "));
        String noNulls = parts.stream().map(KeyPart::expression).collect(joining(", ", "num_nulls(", ") = 0"));
        // The predicate comes first and alone, since the expressions may fail on the rows that it leaves out.
        return """
                CASE WHEN %s THEN CASE WHEN %s THEN
                    ROW(shardfold.digest(%s), %s, %s || %s || ')')::shardfold.claim_value
                END END""".formatted(
                        index.predicate(),
                        index.nullsEqual() ? "true" : noNulls,
                        bytes,
                        Objects.requireNonNull(table.key()).kind().bucketSql(Quote.name(shardKey(table))),
                        Quote.literal(parts.stream().map(KeyPart::label).collect(joining(", ", "(", ")=("))),
                        parts.stream().map(KeyPart::shownText).collect(joining(" || ', ' || ")));
    }

    private static String shardKey(Relation table) {
        return Objects.requireNonNull(table.key()).column();
    }

    private static Obstacle obstacle(Relation table, String name, String reason) {
        return new Obstacle(
                table.oid(),
                "unique key \"%s\" of sharded table %s cannot be checked across nodes: %s"
                        .formatted(name, table.name(), reason),
                "Add the shard key %s to it, or declare it NOT ENFORCED.".formatted(shardKey(table)));
    }
}
