package io.shardfold.internal.constraints;

import io.shardfold.internal.constraints.Stored.Storage;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Carries out one {@link TableDdl} in the order that ALTER TABLE itself keeps: drops, then PostgreSQL's part, then
 * additions. A change of qualifiers is a drop and an addition, so a constraint that becomes checked is validated
 * like any new one.
 */
final class TableChange {
    private final Session session;
    private final ConstraintDdl.PlainDdl postgres;
    private final TableDdl ddl;
    private final Connection home;
    private final List<String> plain;
    private final List<TableDdl.Add> additions = new ArrayList<>();

    /** Whether PostgreSQL must be given something other than the user's own text. */
    private boolean rewritten;

    TableChange(Session session, TableDdl ddl, ConstraintDdl.PlainDdl postgres) throws SQLException {
        this.session = session;
        this.postgres = postgres;
        this.ddl = ddl;
        this.home = session.use(Node.HOME, Access.WRITE);
        this.plain = new ArrayList<>(ddl.plain());
    }

    Result run(Source original) throws SQLException {
        String name = tableName();
        Optional<HomeTable> before = HomeTable.find(home, name);
        boolean alters = ddl.kind() == TableDdl.Kind.ALTER;
        if (alters != before.isPresent()) {
            // PostgreSQL will fail, or skip it for IF EXISTS or IF NOT EXISTS, whatever else the statement says.
            return runPlain(ddl.text(alters ? List.of("SET WITHOUT CLUSTER") : plain));
        }
        boolean shared = ddl.kind() != TableDdl.Kind.CREATE_TEMPORARY
                && before.filter(HomeTable::isTemporary).isEmpty();
        if (shared) {
            // Like all DDL, take this before any table's lock.
            SchemaSync.lock(session);
        }
        for (TableDdl.Step step : ddl.steps()) {
            if (step instanceof TableDdl.Add add) {
                prepare(add, before);
            } else {
                prepare(step, before.orElseThrow());
            }
        }
        Result result = Result.ofCount(0);
        if (!rewritten) {
            result = postgres.run(original);
        } else if (!alters || !plain.isEmpty()) {
            result = runPlain(ddl.text(plain));
        }
        if (!additions.isEmpty()) {
            HomeTable table = HomeTable.require(home, name);
            for (TableDdl.Add add : additions) {
                finish(add, table);
            }
            requireOnePrimaryKey(table);
        }
        if (rewritten && shared) {
            session.schemaChanged();
            if (before.isPresent() && isOnNodes(before.get())) {
                Withholding.reconcile(
                        session); // What a node can answer alone depends on the constraints that are RELY.
            }
        }
        return result;
    }

    private boolean isOnNodes(HomeTable table) throws SQLException {
        return session.map()
                .relation(table.oid())
                .filter(relation -> relation.placement() != Relation.Placement.LOCAL)
                .isPresent();
    }

    /** A new table's name is not looked up along the search path. */
    private String tableName() throws SQLException {
        String name = Quote.qualified(ddl.name());
        if (ddl.kind() == TableDdl.Kind.ALTER || ddl.name().size() > 1) {
            return name;
        }
        String schema = ddl.kind() == TableDdl.Kind.CREATE_TEMPORARY
                ? "pg_temp"
                : Rows.text(home, "SELECT coalesce(current_schema, 'pg_temp')");
        return Quote.name(schema) + "." + name;
    }

    private void prepare(TableDdl.Add add, Optional<HomeTable> before) {
        rewritten |= !add.definition().qualifiers().equals(Qualifiers.NONE);
        if (add.newColumn() == null
                || before.filter(table -> table.columns().contains(add.newColumn()))
                        .isEmpty()) {
            // Keys go first, since a foreign key may refer to one of them.
            long keys = additions.stream()
                    .filter(other -> other.definition().type().isKey())
                    .count();
            additions.add(add.definition().type().isKey() ? (int) keys : additions.size(), add);
        }
    }

    private void prepare(TableDdl.Step step, HomeTable table) throws SQLException {
        if (step instanceof TableDdl.Change change) {
            replaceNotNull(table, change.notNull());
        } else if (step instanceof TableDdl.Qualify qualify) {
            qualify(table, qualify);
        } else if (step instanceof TableDdl.Drop drop) {
            drop(table, drop);
        } else if (step instanceof TableDdl.Rename rename) {
            rename(table, rename);
        } else if (step instanceof TableDdl.Validate validate) {
            validate(table, validate);
        } else if (step instanceof TableDdl.AllowNull allow) {
            dropNotNullDeclarations(table, allow.column());
        }
    }

    private void qualify(HomeTable table, TableDdl.Qualify step) throws SQLException {
        Stored stored = table.constraint(home, step.name())
                .orElseThrow(() -> Errors.server(
                        "42704",
                        "constraint \"%s\" of relation \"%s\" does not exist".formatted(step.name(), table.name())));
        Qualifiers old = stored.qualifiers();
        // RELY meant nothing while the constraint was checked, so it does not count as having been said.
        boolean saidRely = !(old.isChecked() && old.isRely());
        Qualifiers wanted =
                step.qualifiers().over(new Qualifiers(old.enabled(), saidRely ? old.rely() : null, old.enforced()));
        rewritten = true;
        if (stored.storage() == Storage.CONSTRAINT && old.isChecked() && wanted.isChecked()) {
            new Declarations(home, table).noteRely(stored, wanted.isRely());
            return;
        }
        Definition definition = stored.definition().with(wanted);
        if (stored.is(ConstraintType.NOT_NULL) && (old.isChecked() || wanted.isChecked())) {
            replaceNotNull(table, definition);
            return;
        }
        if (stored.storage() == Storage.DECLARATION) {
            new Declarations(home, table).drop(stored);
        } else {
            plain.add("DROP CONSTRAINT " + Quote.name(stored.name()));
        }
        additions.add(new TableDdl.Add(definition, false, null));
    }

    private void replaceNotNull(HomeTable table, Definition notNull) throws SQLException {
        String column = notNull.columns().get(0);
        dropNotNullDeclarations(table, column);
        plain.add(notNull.qualifiers().isChecked() ? notNull.addAction() : dropNotNull(column));
        additions.add(new TableDdl.Add(notNull, notNull.qualifiers().isChecked(), null));
        rewritten = true;
    }

    private void dropNotNullDeclarations(HomeTable table, String column) throws SQLException {
        for (Stored stored : table.constraints(home)) {
            if (stored.storage() == Storage.DECLARATION
                    && stored.is(ConstraintType.NOT_NULL)
                    && stored.columns().contains(column)) {
                new Declarations(home, table).drop(stored);
                rewritten = true;
            }
        }
    }

    private void drop(HomeTable table, TableDdl.Drop step) throws SQLException {
        Stored stored = table.constraint(home, step.name()).orElse(null);
        // To PostgreSQL a bare NOT NULL has no name, so a script that says IF EXISTS does not expect to lose it.
        if (stored == null
                || stored.storage() == Storage.CONSTRAINT
                || (stored.storage() == Storage.COLUMN && step.ifExists())) {
            plain.add(step.action());
            return;
        }
        rewritten = true;
        if (stored.storage() == Storage.DECLARATION) {
            new Declarations(home, table).drop(stored);
        }
        if (stored.qualifiers().isChecked()) {
            plain.add(dropNotNull(stored.columns().get(0)));
        }
    }

    private void rename(HomeTable table, TableDdl.Rename step) throws SQLException {
        Optional<Stored> declaration = declaration(table, step.name());
        if (declaration.isPresent()) {
            new Declarations(home, table).rename(declaration.get(), step.newName());
            rewritten = true;
        } else {
            plain.add(step.action());
        }
    }

    private void validate(HomeTable table, TableDdl.Validate step) throws SQLException {
        Optional<Stored> declaration = declaration(table, step.name());
        if (declaration.isEmpty()) {
            plain.add(step.action());
        } else if (declaration.get().qualifiers().isChecked()) {
            rewritten = true;
        } else {
            throw Errors.server(
                    "55000",
                    "cannot validate constraint \"%s\", which is not checked".formatted(step.name()),
                    "Make it ENABLED ENFORCED with ALTER CONSTRAINT, or list its violations with shardfold_check_constraints.");
        }
    }

    private Optional<Stored> declaration(HomeTable table, String name) throws SQLException {
        return table.constraint(home, name).filter(stored -> stored.storage() == Storage.DECLARATION);
    }

    private void finish(TableDdl.Add add, HomeTable table) throws SQLException {
        Definition constraint = add.definition();
        Qualifiers qualifiers = constraint.qualifiers();
        if (!qualifiers.isChecked()) {
            new Declarations(home, table).declare(constraint);
            return;
        }
        if (!add.inPlain()) {
            runPlain("ALTER TABLE " + table.sqlName() + " " + constraint.addAction())
                    .close();
        }
        if (!qualifiers.isRely() || (constraint.type() == ConstraintType.NOT_NULL && constraint.name() != null)) {
            label(table, constraint);
        }
    }

    /** Records what PostgreSQL does not keep of a constraint that it has just made: NOT RELY, and a NOT NULL's name. */
    private void label(HomeTable table, Definition constraint) throws SQLException {
        Stored made = table.constraints(home).stream()
                .filter(stored -> isMadeFrom(stored, constraint))
                .max(Comparator.comparingLong(Stored::id))
                .orElseThrow();
        Declarations declarations = new Declarations(home, table);
        if (made.storage() != Storage.CONSTRAINT) {
            dropNotNullDeclarations(table, made.columns().get(0));
            declarations.declare(constraint);
            return;
        }
        declarations.noteRely(made, constraint.qualifiers().isRely());
        String name = constraint.name();
        if (name != null && !name.equals(made.name())) {
            runPlain("ALTER TABLE %s RENAME CONSTRAINT %s TO %s"
                            .formatted(table.sqlName(), Quote.name(made.name()), Quote.name(name)))
                    .close();
        }
    }

    private static boolean isMadeFrom(Stored stored, Definition constraint) {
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

    private void requireOnePrimaryKey(HomeTable table) throws SQLException {
        if (table.constraints(home).stream()
                        .filter(stored -> stored.is(ConstraintType.PRIMARY_KEY))
                        .count()
                > 1) {
            throw Errors.server(
                    "42P16", "multiple primary keys for table \"%s\" are not allowed".formatted(table.name()));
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
