package io.shardfold.internal.routine.call;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.routine.catalog.Definition;
import io.shardfold.internal.routine.catalog.Overloads;
import io.shardfold.internal.routine.catalog.Signature;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/** Puts what a call gives into its place, as a value or as an entry of FROM. */
record CallResults(Site site, Signature signature) {
    /** In FROM, a function that returns any record returns the columns that the statement lists. */
    static CallResults of(Evaluator sql, Request statement, Site site) throws SQLException {
        if (site.from() == null
                && Walk.all(site.block().tree(), From.Functions.class).stream()
                        .anyMatch(entry -> entry.calls().contains(site.call()))) {
            throw Errors.refusal(
                    "the driver calls function %s, and cannot do so beside others in ROWS FROM"
                            .formatted(site.call().function()),
                    "Call each WITH ORDINALITY, and join them on that.");
        }
        Signature signature =
                Overloads.resolve(sql, statement, site.call()).collated(site.collation(statement.source()));
        From.Alias alias = site.from() == null ? null : site.from().alias();
        if (signature.result().equals(Type.RECORD) && alias != null) {
            String call = signature.call(signature.values(i -> "NULL"));
            signature = signature.returning(sql.describe(Rewrite.empty()
                    .request("SELECT * FROM %s %s"
                            .formatted(call, alias.span().in(statement.source().canonical())))));
        }
        return new CallResults(site, signature);
    }

    /** The values as the rows that {@link #replace(Rewrite, String)} reads. */
    Table table(HeldValues values) throws SQLException {
        return Table.of(rowType(), asRows(values.all()));
    }

    private Type rowType() {
        return Type.record(
                spreadsFields()
                        ? signature.result().fields()
                        : List.of(new Type.Field(columnName(), signature.result())));
    }

    private List<Value> asRows(List<Value> values) {
        Type row = rowType();
        return values.stream()
                .map(value -> spreadsFields()
                        ? new Value(row, value.text())
                        : Value.row(row, Collections.singletonList(value.text())))
                .toList();
    }

    private boolean spreadsFields() {
        return site.from() != null && signature.result().isRow();
    }

    private String columnName() {
        From.Functions from = site.from();
        return signature.definition().formals().stream()
                .filter(formal ->
                        from != null && formal.isOutput() && !formal.name().isEmpty())
                .map(Definition.Formal::name)
                .findFirst()
                .orElse(
                        from == null || from.alias() == null
                                ? site.call().function()
                                : from.alias().name());
    }

    void replace(Rewrite text, HeldValues values) throws SQLException {
        From.Functions from = site.from();
        if (from != null) {
            HeldValues rows = values.derivedTable(rowType());
            values.forEachBatch(batch -> rows.addRows(asRows(batch)));
            replaceEntry(text, from, text.select(rows, from.ordinality()));
        } else if (!signature.definition().returnsSet() && fieldsTaken().isEmpty()) {
            text.replace(
                    site.call(),
                    "(" + text.bind(values.all().get(0)) + ")",
                    site.call().function());
        } else {
            Table rows = table(values);
            replaceValue(text, text.bind(rows), rows.rowType());
        }
    }

    /** {@code rows} is SQL for the JSON of a {@link #table}. */
    void replace(Rewrite text, String rows) throws SQLException {
        if (signature.result().equals(Type.RECORD)) {
            throw Errors.refusal(
                    "function %s returns a record whose fields are not known"
                            .formatted(site.call().function()),
                    "Call it in FROM, with a list of its columns.");
        }
        From.Functions from = site.from();
        if (from != null) {
            replaceEntry(text, from, Rewrite.select(rowType(), rows, from.ordinality()));
        } else {
            replaceValue(text, rows, rowType());
        }
    }

    private void replaceEntry(Rewrite text, From.Functions from, String query) {
        From.Alias alias = from.alias();
        text.replace(
                from.span(),
                "%s(%s) AS %s%s"
                        .formatted(
                                site.isConstant() ? "" : "LATERAL ",
                                query,
                                Quote.name(alias == null ? site.call().function() : alias.name()),
                                alias == null || alias.columns().isEmpty()
                                        ? ""
                                        : " (" + Quote.names(alias.columns()) + ")"));
    }

    private void replaceValue(Rewrite text, String rows, Type row) {
        Type type = row.fields().get(0).type();
        String each =
                signature.definition().returnsSet() ? "pg_catalog.jsonb_array_elements(" + rows + ")" : rows + " -> 0";
        Optional<Expr.Operation> taken = fieldsTaken();
        if (taken.isPresent()) {
            String name = taken.get().operator().substring(1);
            IntFunction<String> field =
                    i -> Rewrite.read(each + " -> 0", i, type.fields().get(i).type());
            if (taken.get().expands()) {
                text.replace(
                        taken.get().span(),
                        SqlText.list(
                                type.fields().size(),
                                i -> field.apply(i) + " AS "
                                        + Quote.name(type.fields().get(i).name())));
            } else {
                text.replace(taken.get(), field.apply(type.indexOf(name)), name);
            }
            return;
        }
        // A function that returns a set cannot stand in the subquery that names a record's fields.
        String value = type.isRecord() && signature.definition().returnsSet()
                ? "ROW("
                        + SqlText.list(
                                type.fields().size(),
                                i -> Rewrite.read(
                                        each + " -> 0", i, type.fields().get(i).type()))
                        + ")"
                : Rewrite.read(each, 0, type);
        text.replace(site.call(), value, site.call().function());
    }

    /** The {@code .name} or {@code .*} after it, if it gives a record. No other expression shows PostgreSQL a record's fields. */
    private Optional<Expr.Operation> fieldsTaken() {
        return site.around().stream()
                .reduce((outer, inner) -> inner)
                .filter(expr -> signature.result().isRecord()
                        && expr instanceof Expr.Operation field
                        && field.operator().startsWith("."))
                .map(Expr.Operation.class::cast);
    }
}
