package io.shardfold.internal.effects;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.effects.foreignkeys.Rekeying;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.UniqueKey;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Consecutive changes of one kind to one reference table, and the SQL that repeats them on a copy. An update stays an
 * update, so that the foreign keys of sharded tables act on the node as they would on one server.
 */
final class ChangeRun {
    private final Relation table;
    private final RowChange.Kind kind;
    private final boolean mayHoldXml;
    private final List<RowChange> changes = new ArrayList<>();
    private final Set<String> updatedRows = new HashSet<>();
    private final BitSet changedColumns = new BitSet();

    private ChangeRun(Relation table, RowChange.Kind kind, ShardMap map) {
        this.table = table;
        this.mayHoldXml = map.xmlHolders().contains(table.name());
        this.kind = kind;
    }

    /** Leaves out sealed changes, updates that changed nothing, and changes to tables that are no longer copied. */
    static List<ChangeRun> of(List<RowChange> changes, ShardMap map) {
        List<ChangeRun> runs = new ArrayList<>();
        for (RowChange change : changes) {
            Optional<Relation> table =
                    map.relation(change.relation()).filter(found -> found.placement() == Relation.Placement.REFERENCE);
            if (table.isEmpty()
                    || change.isSealed()
                    || (change.before() != null && change.before().equals(change.after()))) {
                continue;
            }
            if (runs.isEmpty() || !runs.get(runs.size() - 1).continuesWith(change)) {
                runs.add(new ChangeRun(table.get(), change.kind(), map));
            }
            runs.get(runs.size() - 1).add(change);
        }
        return runs;
    }

    Relation table() {
        return table;
    }

    /** Notes the shard keys that its foreign keys may change. */
    void addTo(Rekeying rekeying) {
        if (kind == RowChange.Kind.UPDATE) {
            rekeying.update(table, assignedColumns());
        } else if (kind == RowChange.Kind.DELETE) {
            rekeying.delete(table);
        }
    }

    /** One statement cannot change a row twice, so an update of an updated row starts a new run. */
    private boolean continuesWith(RowChange change) {
        return change.relation() == table.oid() && change.kind() == kind && !updatedRows.contains(change.before());
    }

    private void add(RowChange change) {
        changes.add(change);
        if (kind == RowChange.Kind.UPDATE) {
            updatedRows.add(change.after());
            changedColumns.or(change.changedColumns());
        }
    }

    void applyTo(Node node, Connection connection) throws SQLException {
        if (kind == RowChange.Kind.TRUNCATE) {
            Rows.run(connection, "TRUNCATE " + table.sqlName());
            return;
        }
        try (PreparedStatement statement = connection.prepareStatement(sql())) {
            int size = orderMatters() ? 1 : changes.size();
            for (int first = 0; first < changes.size(); first += size) {
                List<RowChange> part = changes.subList(first, first + size);
                statement.setObject(1, part.stream().map(RowChange::before).toArray(String[]::new));
                statement.setObject(2, part.stream().map(RowChange::after).toArray(String[]::new));
                statement.addBatch();
            }
            if (Arrays.stream(statement.executeLargeBatch()).sum() != changes.size()) {
                throw Errors.server(
                        "55000",
                        "the copy of reference table %s on %s lacks a row that changed".formatted(table.name(), node),
                        "If row-level security hides the row from this role, make the change as a role that sees it.");
            }
        } catch (BatchUpdateException e) {
            throw Errors.withoutPosition(Objects.requireNonNullElse(e.getNextException(), e));
        }
    }

    /**
     * {@code SET rank = rank - 1} passes a unique index only in the order in which home took the rows. A deferrable
     * key is the opposite: it lets two rows swap values, but only within one statement.
     */
    private boolean orderMatters() {
        List<UniqueKey> checked =
                table.uniqueKeys().stream().filter(UniqueKey::checked).toList();
        List<String> changed = assignedColumns();
        return kind == RowChange.Kind.UPDATE
                && checked.stream().allMatch(UniqueKey::trusted)
                && checked.stream()
                        .anyMatch(key -> key.columns().isEmpty() || !Collections.disjoint(key.columns(), changed));
    }

    private String sql() {
        String name = table.sqlName();
        String rows = "(SELECT unnest(?::text[]::%1$s[]) AS was, unnest(?::text[]::%1$s[]) AS becomes)".formatted(name);
        if (kind == RowChange.Kind.INSERT) {
            List<String> columns = assignedColumns();
            return "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s c"
                    .formatted(name, Quote.names(columns), each(columns, "(c.becomes).%s", ", "), rows);
        }
        List<String> key = identifyingColumns();
        String matched = key.isEmpty()
                ? pairedByContent(rows) + " c WHERE t.ctid = c.place"
                : rows + " c WHERE " + each(key, "t.%1$s = (c.was).%1$s", " AND ");
        return kind == RowChange.Kind.DELETE
                ? "DELETE FROM %s t USING %s".formatted(name, matched)
                : "UPDATE %s t SET %s FROM %s"
                        .formatted(name, each(assignedColumns(), "%1$s = (c.becomes).%1$s", ", "), matched);
    }

    /** Without a key, the nth change of rows that look alike goes to the nth such row. */
    private String pairedByContent(String rows) {
        return """
                (SELECT place, becomes
                 FROM (SELECT becomes, %3$s(was) AS content, row_number() OVER (PARTITION BY %3$s(was)) AS nth
                       FROM %1$s r) changed
                 JOIN (SELECT r.ctid AS place, %3$s(r.*) AS content,
                              row_number() OVER (PARTITION BY %3$s(r.*)) AS nth
                       FROM %2$s r) stored USING (content, nth))""".formatted(rows, table.sqlName(), mayHoldXml ? "shardfold.faithful_text" : "pg_catalog.concat");
    }

    /** An update names only what changed, so it needs no privilege that the user's statement did not. */
    private List<String> assignedColumns() {
        return IntStream.range(0, table.columns().size())
                .filter(i -> kind == RowChange.Kind.INSERT || changedColumns.get(i))
                .mapToObj(table.columns()::get)
                .filter(column -> !column.isComputed())
                .map(Column::name)
                .toList();
    }

    private List<String> identifyingColumns() {
        return table.uniqueKeys().stream()
                .filter(key -> key.checked() && key.trusted() && !key.columns().isEmpty())
                .map(UniqueKey::columns)
                .filter(columns -> columns.stream()
                        .allMatch(name -> table.column(name).orElseThrow().notNull()))
                .findFirst()
                .orElse(List.of());
    }

    private static String each(List<String> columns, String template, String separator) {
        return columns.stream()
                .map(name -> template.formatted(Quote.name(name)))
                .collect(Collectors.joining(separator));
    }
}
