package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.PlacedForeignKey;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Lexer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a change of columns does to the rows that are already on the nodes.
 *
 * <p>A reference table that home rewrote is copied again, so {@code random()} cannot make its copies differ. The rows of
 * a sharded table are changed in place: a new column gets the value that home computed unless its default is volatile,
 * and values from a sequence are drawn on home.
 */
final class RowChanges {
    private static final String NEW_COLUMN = SqlFile.read(SchemaSync.class, "new-column.sql");
    private static final String LOCKED = """
            SELECT relation FROM pg_catalog.pg_locks
            WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessExclusiveLock'""";

    /** A row of {@code new-column.sql}. */
    private record Fill(
            String type,
            boolean generated,
            @Nullable String noted,
            @Nullable String expression,
            boolean isVolatile,
            @Nullable String draw,
            long step) {}

    private record Numbering(SchemaObject column, String expression, String draw, long step) {}

    private final NodeExpressions expressions;
    private final Connection home;
    private final NodeBlueprint before;
    private final NodeBlueprint after;
    private final Set<Long> rewritten = new HashSet<>();
    private final Map<ObjectId, String> statements = new HashMap<>();
    private final Map<PlacedTable, Map<ObjectId, String>> conversions = new HashMap<>();
    private final Map<SchemaObject, String> fillings = new LinkedHashMap<>();
    private final List<String> preparations = new ArrayList<>();
    private final List<Numbering> numberings = new ArrayList<>();

    /** {@code alterations} are by the table's plain name. */
    RowChanges(
            StatementContext context,
            NodeBlueprint before,
            NodeBlueprint after,
            Set<ObjectId> changed,
            Map<String, TableAlteration> alterations)
            throws SQLException {
        this.expressions = new NodeExpressions(context);
        this.home = context.use(Node.HOME, Access.WRITE);
        this.before = before;
        this.after = after;
        findRewrites();
        findWrittenCopies(changed);
        for (SchemaObject column : after.objects()) {
            Optional<PlacedTable> old = before.table(column.parent());
            if (column.kind() != ObjectKind.COLUMN || column.definition() == null || old.isEmpty()) {
                continue;
            }
            PlacedTable table = after.table(column.parent()).orElseThrow();
            TableAlteration alteration = alterations.get(old.get().name());
            if (table.isSharded() && isRewritten(table) && alteration == null) {
                throw cannotFollow(table);
            }
            if (before.object(column.id()).isEmpty()) {
                add(table, column, alteration != null && alteration.changesDefaults());
            } else if (alteration != null || changed.contains(column.id()) || isRewritten(table)) {
                convert(table, column, alteration);
            }
        }
        conversions.forEach(this::convertTogether);
    }

    /** The reference tables whose rows must be copied again. */
    List<PlacedTable> staleCopies() {
        return after.tables().stream()
                .filter(table -> !table.isSharded() && isRewritten(table))
                .toList();
    }

    /** What each node runs before any column changes. It empties the stale copies, and drops the keys that refer to them. */
    List<String> preparations() {
        List<PlacedTable> copies = staleCopies();
        List<String> all = new ArrayList<>(preparations);
        for (PlacedForeignKey foreignKey : after.foreignKeys()) {
            if (foreignKey.parent().table() != null
                    && copies.contains(foreignKey.parent().table())) {
                after.object(foreignKey.id()).flatMap(SchemaObject::drop).ifPresent(all::add);
            }
        }
        copies.forEach(copy -> all.add("TRUNCATE " + copy.sqlName()));
        return all;
    }

    /** The expressions that the nodes compute for their own rows, by column. */
    Map<SchemaObject, String> fillings() {
        return fillings;
    }

    /** The columns that need a statement other than their own. */
    Set<ObjectId> columns() {
        Set<ObjectId> columns = new HashSet<>(statements.keySet());
        numberings.forEach(numbering -> columns.add(numbering.column().id()));
        return columns;
    }

    /** Those statements for one node, which must already have the tables under their new names. */
    Map<ObjectId, String> statementsFor(Connection node) throws SQLException {
        Map<ObjectId, String> all = new HashMap<>(statements);
        for (Numbering numbering : numberings) {
            all.put(numbering.column().id(), number(numbering, node));
        }
        return all;
    }

    private boolean isRewritten(PlacedTable table) {
        return rewritten.contains(table.root());
    }

    private void findRewrites() throws SQLException {
        List<PlacedTable> replaced = after.tables().stream()
                .filter(table -> before.table(table.oid())
                        .filter(old -> old.storage() != table.storage())
                        .isPresent())
                .toList();
        if (!replaced.isEmpty()) {
            // Another session's TRUNCATE or VACUUM FULL replaces the file too.
            List<Long> ours = Rows.query(home, LOCKED, row -> row.getLong(1));
            replaced.stream().filter(table -> ours.contains(table.oid())).forEach(table -> rewritten.add(table.root()));
        }
    }

    /**
     * A block that both writes a reference table and alters it has logged rows in shapes that the nodes never have, and
     * its new constraints may hold only with those rows. Such a table is copied whole instead.
     */
    private void findWrittenCopies(Set<ObjectId> changed) throws SQLException {
        Set<Long> altered = new HashSet<>(rewritten);
        for (SchemaObject object : after.objects()) {
            if (changed.contains(object.id())) {
                altered.add(object.parent());
                after.dependencies().of(object).stream()
                        .filter(needed -> object.kind() == ObjectKind.FOREIGN_KEY)
                        .forEach(needed -> altered.add(needed.id().oid()));
            }
        }
        before.objects().stream()
                .filter(object -> after.object(object.id()).isEmpty())
                .forEach(object -> altered.add(object.parent()));
        for (PlacedTable table : after.tables()) {
            if (!table.isSharded()
                    && altered.contains(table.oid())
                    && Rows.test(home, "SELECT shardfold.discard_changes(?::oid)", table.oid())) {
                rewritten.add(table.root());
            }
        }
    }

    private void add(PlacedTable table, SchemaObject column, boolean defaultsChanged) throws SQLException {
        Fill fill = SchemaSql.catalog(
                        home, NEW_COLUMN, Fill.class, table.oid(), column.id().sub())
                .get(0);
        if (fill.generated() || (!table.isSharded() && isRewritten(table))) {
            return;
        }
        String expression = fill.expression();
        // What home has noted is from its own clock, and the transaction may have its time from a node.
        boolean timed =
                table.isSharded() && !defaultsChanged && expression != null && ClockCalls.areIn(Lexer.lex(expression));
        if (!isRewritten(table) && !timed) {
            statements.put(column.id(), filled(column, Quote.literal(fill.noted())));
        } else if (defaultsChanged) {
            throw cannotFollow(table);
        } else if (expression == null) {
            statements.put(column.id(), filled(column, "NULL"));
        } else if (!fill.isVolatile()) {
            String value = SchemaSql.row(
                            home,
                            "SELECT (%s)::%s"
                                    .formatted(timed ? expressions.withOneClock(expression) : expression, fill.type()))
                    .get(0);
            statements.put(column.id(), filled(column, Quote.literal(value)));
        } else if (fill.draw() != null && expression.indexOf(fill.draw()) == expression.lastIndexOf(fill.draw())) {
            fillings.put(column, expression);
            expressions.refuseHomeCalls(column, expression.replace(fill.draw(), "NULL"));
            numberings.add(new Numbering(column, expressions.withOneClock(expression), fill.draw(), fill.step()));
        } else {
            fillings.put(column, expression);
            statements.put(column.id(), filled(column, forNodes(column, expression)));
        }
    }

    private void convert(PlacedTable table, SchemaObject column, @Nullable TableAlteration alteration)
            throws SQLException {
        String retype = Objects.requireNonNull(column.alteration());
        boolean retyped =
                !typeOf(column).equals(typeOf(before.object(column.id()).orElseThrow()));
        if (!table.isSharded()) {
            if (retyped && isRewritten(table) && !has(after, ObjectKind.GENERATION, column)) {
                statements.put(column.id(), retype + " USING NULL"); // The copy is empty by then.
            }
            return;
        }
        String using = alteration == null ? "" : alteration.conversions().getOrDefault(column.plainName(), "");
        if (!retyped && (using.isEmpty() || !isRewritten(table))) {
            return;
        }
        fillings.put(column, using);
        String action =
                retype.substring("ALTER TABLE %s ".formatted(column.target()).length())
                        + (using.isEmpty() ? "" : " USING " + forNodes(column, using));
        conversions.computeIfAbsent(table, unused -> new LinkedHashMap<>()).put(column.id(), action);
    }

    private static boolean has(NodeBlueprint blueprint, ObjectKind kind, SchemaObject column) {
        return blueprint
                .object(new ObjectId(kind, column.parent(), column.id().sub()))
                .isPresent();
    }

    private String forNodes(SchemaObject column, String expression) throws SQLException {
        expressions.refuseHomeCalls(column, expression);
        return expressions.withOneClock(expression);
    }

    /** One statement converts all columns of a table, because each USING sees the row as it was. */
    private void convertTogether(PlacedTable table, Map<ObjectId, String> actions) {
        String names = SqlText.list(
                List.copyOf(actions.keySet()),
                column -> Quote.literal(after.object(column).orElseThrow().plainName()));
        String statement = "CALL shardfold.free_columns(%s, ARRAY[%s]); ALTER TABLE %s %s"
                .formatted(Quote.literal(table.sqlName()), names, table.sqlName(), String.join(", ", actions.values()));
        ObjectId key = new ObjectId(
                ObjectKind.COLUMN,
                table.oid(),
                Objects.requireNonNull(table.key()).number());
        if (isRewritten(table) && actions.containsKey(key)) {
            statement += "; ALTER TABLE %s VALIDATE CONSTRAINT shardfold_bucket".formatted(table.sqlName());
        }
        actions.keySet().forEach(column -> statements.put(column, ""));
        statements.put(actions.keySet().iterator().next(), statement);
    }

    /** Draws as many values on home as the node has rows, and lets a passing sequence on the node repeat them. */
    private String number(Numbering numbering, Connection node) throws SQLException {
        SchemaObject column = numbering.column();
        SchemaSql.execute(node, "LOCK TABLE " + column.target());
        long rows = Long.parseLong(SchemaSql.ofAllRows(node, "SELECT pg_catalog.count(*) FROM " + column.target()));
        if (rows == 0) {
            return Objects.requireNonNull(column.definition());
        }
        List<@Nullable String> drawn = SchemaSql.row(
                home,
                "SELECT min(v), max(v) FROM (SELECT %s AS v FROM pg_catalog.generate_series(1, %d)) s"
                        .formatted(numbering.draw(), rows));
        long low = Long.parseLong(drawn.get(0));
        long high = Long.parseLong(drawn.get(1));
        long step = Math.abs(numbering.step());
        if (high - low != (rows - 1) * step) {
            throw Errors.server(
                    "40001",
                    "could not number the rows of %s: its sequence is in use".formatted(column.target()),
                    "Try again, or give the column a sequence of its own.");
        }
        String helper =
                column.target().substring(0, Lexer.lex(column.target()).get(0).end()) + ".shardfold_numbering";
        String value = numbering
                .expression()
                .replace(numbering.draw(), "pg_catalog.nextval(%s)".formatted(Quote.literal(helper)));
        return "CREATE SEQUENCE %s INCREMENT %d MINVALUE %d MAXVALUE %d START %d; %s; DROP SEQUENCE %1$s"
                .formatted(helper, step, low - 1, high, low, filled(column, value));
    }

    /** The column's real default is an object of its own, and is set afterwards. */
    private static String filled(SchemaObject column, String value) {
        return "%s DEFAULT (%s); ALTER TABLE %s ALTER COLUMN %s DROP DEFAULT"
                .formatted(column.definition(), value, column.target(), column.name());
    }

    private static String typeOf(SchemaObject column) {
        String head = "ALTER TABLE %s ALTER COLUMN %s".formatted(column.target(), column.name());
        return column.alteration() == null ? "" : column.alteration().substring(head.length());
    }

    private static SQLException cannotFollow(PlacedTable table) {
        return Errors.refusal(
                "the statement rewrites %s in a way that cannot be repeated on the nodes".formatted(table),
                "Run each change of a column's type, and each ADD COLUMN with a volatile default, as an ALTER TABLE of its own, outside any DO block or function.");
    }
}
