package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** ON CONFLICT DO UPDATE, where the driver must make the change for the sake of its triggers or calls. */
final class RowUpsert {
    private static final String CONSTRAINED = """
            SELECT pg_catalog.quote_ident(attname) FROM pg_catalog.pg_constraint
            JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
            WHERE conrelid = CAST(? AS oid) AND conname = ?""";

    private final RowInsert insert;
    private final Write.OnConflict conflict;
    private final String label;

    /** The columns or expressions of the unique key. */
    private final List<String> keys;

    /** The {@link #identity} of each row that the statement has inserted or updated. */
    private final Set<List<@Nullable String>> written = new HashSet<>();

    RowUpsert(RowInsert insert, Write.Insert statement) throws SQLException {
        if (!insert.bound.layers().isEmpty()) {
            throw Errors.refusal(
                    "ON CONFLICT DO UPDATE cannot go through view %s where the driver runs a trigger or a function for each row"
                            .formatted(insert.bound.relation().name()),
                    "Insert into the view's table.");
        }
        CodePlacement placement = CodePlacement.of(insert.bound.map());
        for (Trigger trigger : placement.triggersOf(insert.table)) {
            if (CodePlacement.comesBeforeRow(trigger, Trigger.Operation.INSERT)
                    && placement.whyDriverFires(trigger).isEmpty()) {
                throw Errors.refusal(
                        "the driver must run this ON CONFLICT DO UPDATE, and cannot see what trigger %s makes of the new row"
                                .formatted(trigger.name()),
                        "Use an UPDATE and an INSERT.");
            }
        }
        this.insert = insert;
        this.conflict = Objects.requireNonNull(statement.onConflict());
        this.label = insert.label();
        this.keys = conflict.constraint() == null
                ? conflict.keys().stream().map(key -> insert.text(key.span())).toList()
                : Rows.texts(insert.sql.context.describer(), CONSTRAINED, insert.table.oid(), conflict.constraint());
    }

    static boolean isNeeded(RowInsert insert, Write.Insert statement) {
        Write.OnConflict conflict = statement.onConflict();
        return conflict != null
                && !conflict.assignments().isEmpty()
                && (!insert.calledIn(conflict.span()).isEmpty()
                        || RowWrite.rowTriggers(insert.bound.map(), insert.table)
                                .anyMatch(trigger -> trigger.firesOn(Trigger.Operation.UPDATE)));
    }

    /** The row that was in the way may be gone by the time that it is looked for. */
    void write(Value row) throws SQLException {
        TokenCursor clause = Source.canonical(insert.text(conflict.span())).cursor();
        clause.skipTo("do");
        Request attempt = insert.insertOf(HeldValues.of(insert.calls.budget, row), clause.textFrom(0) + " DO NOTHING");
        Rewrite text = new Rewrite(insert.request);
        String target = insert.text(insert.write.target().span());
        String search = "(SELECT %s) excluded WHERE %s".formatted(text.columnsOf(row), conflictsWith(row, text));
        while (!insert.send(attempt)) {
            List<Value> found = insert.sql
                    .run(text.request(
                            "SELECT %1$s.* FROM %2$s, %3$s FOR NO KEY UPDATE OF %1$s".formatted(label, target, search)))
                    .rows();
            if (!found.isEmpty()) {
                Expr where = conflict.where();
                update(
                        found.get(0),
                        text.request("%sUPDATE %s SET %s FROM %s%s%s"
                                .formatted(
                                        insert.trailing.with,
                                        target,
                                        SqlText.list(
                                                conflict.assignments(), assignment -> insert.text(assignment.span())),
                                        search,
                                        where == null ? "" : " AND " + insert.bound.text(where),
                                        returning())));
                return;
            }
            if (insert.table.policies() != null) {
                throw Errors.server(
                        "42501",
                        "new row violates row-level security policy (USING expression) for table \"%s\""
                                .formatted(insert.table.name()));
            }
        }
        written.add(identity(row));
    }

    /** It has no star that would take in {@code excluded}. */
    private String returning() {
        return insert.clauses.returning(false);
    }

    private void update(Value existing, Request statement) throws SQLException {
        if (written.contains(identity(existing))) {
            throw Errors.server(
                    "21000",
                    "ON CONFLICT DO UPDATE command cannot affect row a second time",
                    "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.");
        }
        RowUpdate change = new RowUpdate(insert.tools(), statement, false);
        change.read().run();
        insert.adopt(change);
        if (change.hasWritten()) {
            written.add(identity(existing));
        }
    }

    /** A row's values in the columns that decide whether it conflicts. */
    private List<@Nullable String> identity(Value row) {
        Expr filter = conflict.keyFilter();
        List<@Nullable String> texts = row.texts();
        return Lexer.lex(String.join(" ", keys) + " " + (filter == null ? "" : insert.text(filter.span()))).stream()
                .map(token -> insert.rowType.indexOf(token.value()))
                .filter(position -> position >= 0)
                .<@Nullable String>map(texts::get)
                .toList();
    }

    private String conflictsWith(Value row, Rewrite text) {
        List<String> conditions = new ArrayList<>();
        for (String key : keys) {
            List<Token> tokens = Lexer.lex(key);
            int column =
                    tokens.size() == 1 ? insert.rowType.indexOf(tokens.get(0).value()) : -1;
            // A NULL is in the way only under NULLS NOT DISTINCT.
            conditions.add(
                    column < 0
                            ? "(SELECT %1$s FROM (SELECT %2$s.*) %2$s) IS NOT DISTINCT FROM (SELECT %1$s FROM (SELECT excluded.*) %2$s)"
                                    .formatted(key, label)
                            : label + "." + key
                                    + (row.fields().get(column).isNull()
                                            ? " IS NULL"
                                            : " = " + text.bind(row.fields().get(column))));
        }
        Expr filter = conflict.keyFilter();
        if (filter != null) {
            conditions.add("(SELECT %s FROM (SELECT %2$s.*) %2$s)".formatted(insert.text(filter.span()), label));
        }
        return SqlText.all(conditions);
    }
}
