package io.shardfold.internal.constraints;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.constraints.StoredConstraint.Storage;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.foreignkeys.KeyChange;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The way in for utility statements. It hands on those that PostgreSQL understands, and carries out a CREATE TABLE or
 * ALTER TABLE with our constraint syntax in the order that ALTER TABLE itself keeps: drops, then PostgreSQL's part, then
 * additions. A change of qualifiers is a drop and an addition, so a constraint that becomes checked is validated
 * like any new one.
 */
public final class ConstraintDdl {
    /** Runs a statement that PostgreSQL understands, on home and wherever else it belongs. */
    public interface PlainDdl {
        Result run(Source statement) throws SQLException;
    }

    /** A new constraint, and whether PostgreSQL's part of the statement creates it. If not, it is added afterwards. */
    private record Addition(ConstraintSpec definition, boolean inPlain) {}

    private final StatementContext context;
    private final PlainDdl postgres;
    private final TableDdl ddl;
    private final Connection home;
    private final List<String> plain;
    private final List<Addition> additions = new ArrayList<>();

    /** The table as it was last read; null until CREATE TABLE has made it. */
    private @Nullable HomeTable current;

    /** Whether PostgreSQL must be given something other than the user's own text. */
    private boolean rewritten;

    private ConstraintDdl(StatementContext context, TableDdl ddl, PlainDdl postgres) throws SQLException {
        this.context = context;
        this.postgres = postgres;
        this.ddl = ddl;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.plain = new ArrayList<>(ddl.plain());
    }

    public static Result run(StatementContext context, Source source, PlainDdl postgres) throws SQLException {
        Optional<TableDdl> ddl = TableDdlParser.parse(source, (child, parent) -> needsStandIn(context, child, parent));
        return ddl.isEmpty()
                ? postgres.run(source)
                : context.maintenance().givingWay(() -> new ConstraintDdl(context, ddl.get(), postgres).run(source));
    }

    /** Home would check the rows of such a table against an empty shell. */
    private static boolean needsStandIn(StatementContext context, List<String> child, List<String> parent)
            throws SQLException {
        ShardMap map = context.map();
        return map.resolve(parent, context.scope())
                        .filter(table -> table.key() != null)
                        .isPresent()
                && map.resolve(child, context.scope())
                        .filter(table -> table.key() == null && table.view() == null)
                        .isPresent();
    }

    private Result run(Source original) throws SQLException {
        String name = tableName();
        Optional<HomeTable> before = HomeTable.find(home, name);
        boolean alters = ddl.kind() == TableDdl.Verb.ALTER;
        if (alters != before.isPresent()) {
            // PostgreSQL will fail, or skip it for IF EXISTS or IF NOT EXISTS, whatever else the statement says.
            return runPlain(ddl.text(alters ? List.of("SET WITHOUT CLUSTER") : plain));
        }
        boolean shared = ddl.kind() != TableDdl.Verb.CREATE_TEMPORARY
                && before.filter(HomeTable::isTemporary).isEmpty();
        if (shared) {
            // Like all DDL, take this before any table's lock.
            SchemaSync.lock(context);
        }
        current = before.orElse(null);
        HomeDefinitions found = shared ? HomeDefinitions.read(home) : null;
        for (TableDdl.ConstraintAction action : ddl.actions()) {
            action.prepare(this);
        }
        Result result = Result.ofCount(0);
        if (!rewritten) {
            result = postgres.run(original);
        } else if (!alters || !plain.isEmpty()) {
            result = runPlain(ddl.text(plain));
        }
        if (!additions.isEmpty()) {
            current = HomeTable.require(home, name);
            for (Addition addition : additions) {
                finish(addition);
            }
            requireOnePrimaryKey();
        }
        if (rewritten && found != null) {
            context.maintenance().schemaChanged();
            new KeyChange(context, found).finish(false, Optional.of(found));
            if (before.isPresent() && isOnNodes(before.get())) {
                // What a node can answer alone depends on the constraints that are RELY.
                Withholding.reconcile(context);
            }
        }
        return result;
    }

    private boolean isOnNodes(HomeTable table) throws SQLException {
        return context.map()
                .relation(table.oid())
                .filter(relation -> relation.placement() != Relation.Placement.LOCAL)
                .isPresent();
    }

    /** A new table's name is not looked up along the search path. */
    private String tableName() throws SQLException {
        String name = Quote.qualified(ddl.name());
        if (ddl.kind() == TableDdl.Verb.ALTER || ddl.name().size() > 1) {
            return name;
        }
        String schema = ddl.kind() == TableDdl.Verb.CREATE_TEMPORARY
                ? "pg_temp"
                : Rows.text(home, "SELECT coalesce(current_schema, 'pg_temp')");
        return Quote.name(schema) + "." + name;
    }

    private HomeTable table() {
        return Objects.requireNonNull(current);
    }

    /** @param newColumn the column that must not exist yet, under ADD COLUMN IF NOT EXISTS */
    void add(ConstraintSpec constraint, boolean inPlain, @Nullable String newColumn) {
        rewritten |= !inPlain || !constraint.qualifiers().equals(Qualifiers.NONE);
        if (newColumn == null || current == null || !current.columns().contains(newColumn)) {
            // Keys go first, since a foreign key may refer to one of them.
            long keys = additions.stream()
                    .filter(other -> other.definition().type().isKey())
                    .count();
            additions.add(constraint.type().isKey() ? (int) keys : additions.size(), new Addition(constraint, inPlain));
        }
    }

    void qualify(String name, Qualifiers given) throws SQLException {
        String missing = "constraint \"%s\" of relation \"%s\" does not exist".formatted(name, table().name());
        StoredConstraint stored = table().constraint(name).orElseThrow(() -> Errors.server("42704", missing));
        Qualifiers old = stored.qualifiers();
        // RELY meant nothing while the constraint was checked, so it does not count as having been said.
        boolean saidRely = !(old.isChecked() && old.isRely());
        Qualifiers wanted = given.over(new Qualifiers(old.enabled(), saidRely ? old.rely() : null, old.enforced()));
        rewritten = true;
        if (stored.storage() == Storage.CONSTRAINT && old.isChecked() && wanted.isChecked()) {
            new StandInChecks(table()).noteRely(stored, wanted.isRely());
        } else if (stored.is(ConstraintType.NOT_NULL) && (old.isChecked() || wanted.isChecked())) {
            replaceNotNull(stored.definition().with(wanted));
        } else {
            additions.add(new Addition(stored.definition().with(wanted), false));
            alter(name, "DROP CONSTRAINT " + Quote.name(name));
        }
    }

    void replaceNotNull(ConstraintSpec notNull) throws SQLException {
        String column = notNull.columns().get(0);
        dropNotNullDeclarations(column);
        plain.add(notNull.qualifiers().isChecked() ? notNull.addAction() : dropNotNull(column));
        additions.add(new Addition(notNull, notNull.qualifiers().isChecked()));
        rewritten = true;
    }

    void dropNotNullDeclarations(String column) throws SQLException {
        for (StoredConstraint stored : table().constraints()) {
            if (stored.storage() == Storage.DECLARATION
                    && stored.is(ConstraintType.NOT_NULL)
                    && stored.columns().contains(column)) {
                table().alter("DROP CONSTRAINT " + Quote.name(stored.name()));
                rewritten = true;
            }
        }
    }

    void drop(String name, boolean ifExists, String written) throws SQLException {
        StoredConstraint stored = table().constraint(name).orElse(null);
        // To PostgreSQL a bare NOT NULL has no name, so a script that says IF EXISTS does not expect to lose it.
        if (stored == null
                || stored.storage() == Storage.CONSTRAINT
                || (stored.storage() == Storage.COLUMN && ifExists)) {
            plain.add(written);
            return;
        }
        rewritten = true;
        if (stored.storage() == Storage.DECLARATION) {
            table().alter("DROP CONSTRAINT " + Quote.name(name));
        }
        if (stored.is(ConstraintType.NOT_NULL) && stored.qualifiers().isChecked()) {
            plain.add(dropNotNull(stored.columns().get(0)));
        }
    }

    void rename(String name, String newName) throws SQLException {
        alter(name, "RENAME CONSTRAINT %s TO %s".formatted(Quote.name(name), Quote.name(newName)));
    }

    void validate(String name) throws SQLException {
        Optional<StoredConstraint> declaration = declaration(name);
        if (declaration.isEmpty()) {
            plain.add("VALIDATE CONSTRAINT " + Quote.name(name));
        } else if (declaration.get().qualifiers().isChecked()) {
            rewritten = true;
            if (declaration.get().is(ConstraintType.FOREIGN_KEY)) {
                replaceStandIn(declaration.get(), declaration.get().definition());
            }
        } else {
            throw Errors.server(
                    "55000",
                    "cannot validate constraint \"%s\", which is not checked".formatted(name),
                    "Make it ENABLED ENFORCED with ALTER CONSTRAINT, or list its violations with shardfold_check_constraints.");
        }
    }

    /** ALTER CONSTRAINT with PostgreSQL's own clauses, which say when a foreign key is checked. */
    void retime(String name, String timing, String written) throws SQLException {
        StoredConstraint standIn = declaration(name)
                .filter(stored -> stored.is(ConstraintType.FOREIGN_KEY))
                .orElse(null);
        if (standIn == null) {
            plain.add(written);
            return;
        }
        ConstraintSpec key = standIn.definition();
        String actions = key.options().replaceAll("(?i)\\b((not\\s+)?deferrable|initially\\s+\\w+)\\b", "");
        replaceStandIn(
                standIn,
                key.withOptions((actions.strip() + " " + timing).strip()
                        + (standIn.sql().endsWith("NOT VALID") ? " NOT VALID" : "")));
    }

    private void replaceStandIn(StoredConstraint old, ConstraintSpec replacement) throws SQLException {
        new StandInChecks(table()).replace(old, replacement);
        rewritten = true;
    }

    /** Only home has a declaration, so an action on one runs there at once. Any other is left to PostgreSQL's part. */
    private void alter(String constraint, String action) throws SQLException {
        if (declaration(constraint).isPresent()) {
            table().alter(action);
            rewritten = true;
        } else {
            plain.add(action);
        }
    }

    private Optional<StoredConstraint> declaration(String name) throws SQLException {
        return table().constraint(name).filter(stored -> stored.storage() == Storage.DECLARATION);
    }

    private void finish(Addition addition) throws SQLException {
        ConstraintSpec constraint = addition.definition();
        Qualifiers qualifiers = constraint.qualifiers();
        boolean standsIn = !addition.inPlain()
                && constraint.type() == ConstraintType.FOREIGN_KEY
                && needsStandIn(context, ddl.name(), constraint.parentName());
        if (standsIn || !qualifiers.isChecked()) {
            new StandInChecks(table()).declare(constraint);
            return;
        }
        if (!addition.inPlain()) {
            alterEverywhere(constraint.addAction());
        }
        if (!qualifiers.isRely() || (constraint.type() == ConstraintType.NOT_NULL && constraint.name() != null)) {
            label(constraint);
        }
    }

    /** Records what PostgreSQL does not keep of a constraint that it has just made: NOT RELY, and a NOT NULL's name. */
    private void label(ConstraintSpec constraint) throws SQLException {
        StoredConstraint made = table().constraints().stream()
                .filter(stored -> isMadeFrom(stored, constraint))
                .max(Comparator.comparingLong(StoredConstraint::id))
                .orElseThrow();
        StandInChecks declarations = new StandInChecks(table());
        if (made.storage() != Storage.CONSTRAINT) {
            dropNotNullDeclarations(made.columns().get(0));
            declarations.declare(constraint);
            return;
        }
        declarations.noteRely(made, constraint.qualifiers().isRely());
        String name = constraint.name();
        if (name != null && !name.equals(made.name())) {
            alterEverywhere("RENAME CONSTRAINT %s TO %s".formatted(Quote.name(made.name()), Quote.name(name)));
        }
    }

    private void alterEverywhere(String action) throws SQLException {
        runPlain("ALTER TABLE " + table().sqlName() + " " + action).close();
    }

    private static boolean isMadeFrom(StoredConstraint stored, ConstraintSpec constraint) {
        if (!stored.is(constraint.type()) || !stored.qualifiers().isChecked()) {
            return false;
        }
        if (constraint.name() != null && constraint.type() != ConstraintType.NOT_NULL) {
            return stored.name().equals(constraint.name());
        }
        return constraint.type() == ConstraintType.CHECK
                || constraint.columns().isEmpty()
                || stored.columns().equals(constraint.columns());
    }

    private void requireOnePrimaryKey() throws SQLException {
        long keys = table().constraints().stream()
                .filter(stored -> stored.is(ConstraintType.PRIMARY_KEY))
                .count();
        if (keys > 1) {
            throw Errors.server(
                    "42P16", "multiple primary keys for table \"%s\" are not allowed".formatted(table().name()));
        }
    }

    private Result runPlain(String sql) throws SQLException {
        try {
            return postgres.run(Source.canonical(sql));
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    private static String dropNotNull(String column) {
        return "ALTER COLUMN " + Quote.name(column) + " DROP NOT NULL";
    }
}
