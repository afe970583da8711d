package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.plpgsql.Program;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Puts the values of variables into one statement, as parameters with their types. */
final class Substitution {
    private final Evaluator sql;
    private final Variables variables;
    private final Program.Conflict conflict;
    private final Source source;

    /** Rows that a trigger knows by the name of a table. */
    private final Map<String, HeldValues> transitionTables;

    Substitution(
            Evaluator sql,
            Variables variables,
            Program.Conflict conflict,
            Map<String, HeldValues> transitionTables,
            String text) {
        this.sql = sql;
        this.variables = variables;
        this.conflict = conflict;
        this.transitionTables = transitionTables;
        this.source = Source.canonical(text);
    }

    Request request() throws SQLException {
        if (source.kind() == Source.Kind.QUERY || source.kind().isWrite() || source.kind() == Source.Kind.CALL) {
            return request(columns());
        }
        // Of the other statements, only the query in them can have parameters.
        TokenCursor in = source.cursor();
        boolean holdsQuery = (source.kind() == Source.Kind.EXPLAIN
                        || (in.at("create") && source.runsItsExpressions() && in.skipTo("as"))
                        || in.at("declare"))
                && in.skipTo("select", "with", "values", "table", "insert", "update", "delete", "merge");
        if (!holdsQuery) {
            // The $1 in a function's body is that function's own argument.
            Source plain = source.parameterCount() == 0
                    ? source
                    : Source.split(source.canonical(), false).get(0);
            return new Request(plain, List.of(), ResultOptions.asText(0));
        }
        int start = in.offset();
        in.moveTo(source.tokens().size() - 1);
        int end = !in.at("data")
                ? source.canonical().length()
                : in.peek(in.peek(-1).is("no") ? -2 : -1).start();
        Request query = new Substitution(
                        sql,
                        variables,
                        conflict,
                        transitionTables,
                        source.canonical().substring(start, end))
                .request();
        return query.with(Source.canonical(source.canonical().substring(0, start)
                + query.source().canonical() + " " + source.canonical().substring(end)));
    }

    /** The names that stay though a variable has them. */
    private Set<Span> columns() throws SQLException {
        List<Expr.Name> named = Walk.all(source.queryTree(), Expr.Name.class).stream()
                .filter(name -> variables.find(name.parts()).isPresent())
                .toList();
        if (named.isEmpty() || source.kind() == Source.Kind.CALL) {
            return Set.of();
        }
        ColumnNames names = ColumnNames.of(sql.context, source);
        Set<Span> columns = new HashSet<>(names.reserved());
        for (Expr.Name name : named) {
            if (conflict == Program.Conflict.USE_VARIABLE || columns.contains(name.span())) {
                continue;
            }
            boolean certain = names.certain().contains(name.span());
            if (certain && conflict == Program.Conflict.ERROR) {
                throw Errors.server(
                        "42702",
                        "column reference \"%s\" is ambiguous".formatted(String.join(".", name.parts())),
                        Map.of('D', "It could refer to either a PL/pgSQL variable or a table column."));
            }
            if (certain) {
                columns.add(name.span());
            }
        }
        for (Expr.Name name : named) {
            if (conflict == Program.Conflict.USE_COLUMN
                    && names.possible().contains(name.span())
                    && columns.add(name.span())
                    && !homeKnows(columns)) {
                columns.remove(name.span());
            }
        }
        return columns;
    }

    private boolean homeKnows(Set<Span> columns) throws SQLException {
        try {
            sql.context.subtransactions().undoable(() -> sql.describe(request(columns)));
            return true;
        } catch (SQLException e) {
            return !Failures.is(e, "42703") && !Failures.is(e, "42P01");
        }
    }

    private Request request(Set<Span> columns) throws SQLException {
        Rewrite text = new Rewrite(new Request(source, List.of(), ResultOptions.asText(0)));
        Tree tree = source.queryTree();
        Set<Span> expanded = new HashSet<>();
        Walk.all(tree, Expr.Operation.class).stream()
                .filter(row -> row.operator().equals("ROW"))
                .forEach(row -> row.operands().forEach(field -> expanded.add(field.span())));
        Set<Span> items = new HashSet<>();
        Walk.all(tree, Query.Select.class).forEach(select -> select.items()
                .forEach(item -> items.add(item.expr().span())));
        for (Expr expr : Walk.all(tree, Expr.class)) {
            if (expr instanceof Expr.Call call && call.arguments().isEmpty()) {
                sql.stack
                        .answer(call.function())
                        .ifPresent(value -> text.replace(expr, text.bind(value), call.function()));
            } else if (Exprs.is(expr, "CURRENT OF")) {
                nameCursor(expr.span(), text);
            }
            List<String> names = expr instanceof Expr.Name name
                    ? name.parts()
                    : expr instanceof Expr.Placeholder slot
                            ? List.of("$" + slot.number())
                            : expr instanceof Expr.Star star ? star.qualifier() : List.of();
            Variables.Reference variable = names.isEmpty() || columns.contains(expr.span())
                    ? null
                    : variables.find(names).orElse(null);
            if (variable == null && expr instanceof Expr.Placeholder) {
                throw Errors.server("42P02", "there is no parameter " + names.get(0));
            }
            if (variable == null
                    || (expr instanceof Expr.Star && !variable.slot().type.isRow())) {
                continue;
            }
            Value value = variable.value();
            if (value.type().hasUntypedFields()) {
                throw Errors.refusal(
                        "%s holds an anonymous row, and the driver, which runs this code, does not know its fields' types"
                                .formatted(String.join(".", names)),
                        "Cast that ROW(...) to a composite type.");
            }
            if (expr instanceof Expr.Star && items.contains(expr.span())) {
                text.replace(expr.span(), text.columnsOf(value));
            } else if (expr instanceof Expr.Star && expanded.contains(expr.span())) {
                text.replace(expr.span(), SqlText.list(value.fields(), text::bind));
            } else {
                text.replace(
                        expr,
                        "(" + text.bind(value) + variable.slot().collation + ")",
                        expr instanceof Expr.Placeholder ? "?column?" : names.get(names.size() - 1));
            }
        }
        for (From.Table table : Walk.all(tree, From.Table.class)) {
            HeldValues rows =
                    table.name().size() == 1 ? transitionTables.get(table.name().get(0)) : null;
            if (rows != null) {
                text.replace(
                        table.nameSpan(),
                        "(" + text.select(rows, false) + ")"
                                + (table.alias() == null ? " " + Quote.name(table.label()) : ""));
            }
        }
        return text.request(tree);
    }

    /** A cursor's variable holds its name. */
    private void nameCursor(Span currentOf, Rewrite text) throws SQLException {
        Token written = source.tokens().stream()
                .filter(token -> token.end() == currentOf.end())
                .findFirst()
                .orElseThrow();
        Variables.Reference variable = variables.find(List.of(written.value())).orElse(null);
        String name = variable == null ? null : variable.value().text();
        if (name != null) {
            text.replace(written.span(), Quote.name(name));
        }
    }
}
