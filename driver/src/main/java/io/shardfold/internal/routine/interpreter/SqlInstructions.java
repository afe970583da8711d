package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.routine.catalog.Definition;
import io.shardfold.internal.routine.catalog.Overloads;
import io.shardfold.internal.routine.catalog.Signature;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.plpgsql.Instruction.Call;
import io.shardfold.internal.sql.plpgsql.Instruction.Dynamic;
import io.shardfold.internal.sql.plpgsql.Instruction.Fetch;
import io.shardfold.internal.sql.plpgsql.Instruction.Open;
import io.shardfold.internal.sql.plpgsql.Instruction.Run;
import io.shardfold.internal.sql.plpgsql.Instruction.Target;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The instructions that run SQL and put its results into variables. A cursor is SQL's own, on home. */
final class SqlInstructions {
    private static final Set<String> TRANSACTION_CONTROL =
            Set.of("begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release");

    private final Frame frame;
    private final Evaluator sql;

    SqlInstructions(Frame frame) {
        this.frame = frame;
        this.sql = frame.sql;
    }

    void run(Run run) throws SQLException {
        boolean dynamic = run.command() instanceof Dynamic;
        Request request = frame.request(run.command());
        Source source = request.source();
        if (source.cursor().atAny(TRANSACTION_CONTROL)) {
            throw Errors.server(
                    "0A000",
                    dynamic
                            ? "EXECUTE of transaction commands is not implemented"
                            : "unsupported transaction command in PL/pgSQL");
        }
        boolean reads = source.kind() == Source.Kind.QUERY;
        Table result = sql.run(request, run.into().isEmpty() || dynamic ? 0 : run.strict() ? 2 : 1);
        frame.rowCount = reads && !dynamic ? Math.min(result.count(), 1) : result.count();
        if (!dynamic && (reads || source.kind().isWrite())) {
            frame.setFound(result.count() > 0);
        }
        if (run.into().isEmpty()) {
            if (result.type() != null && !dynamic) {
                throw Errors.server(
                        "42601",
                        "query has no destination for result data",
                        reads
                                ? Map.of('H', "If you want to discard the results of a SELECT, use PERFORM instead.")
                                : Map.of());
            }
        } else if (result.type() == null) {
            throw Errors.server("42601", "INTO used with a command that cannot return data");
        } else if (result.count() == 0 && run.strict()) {
            throw Errors.server("P0002", "query returned no rows");
        } else if (result.count() > 1 && (run.strict() || (source.kind().isWrite() && !dynamic))) {
            throw Errors.server(
                    "P0003",
                    "query returned more than one row",
                    dynamic ? Map.of() : Map.of('H', "Make sure the query returns a single row, or use LIMIT 1."));
        } else {
            frame.assign(run.into(), firstRow(result));
        }
    }

    private static Value firstRow(Table result) {
        return result.rows().isEmpty()
                ? Value.nullOf(result.rowType())
                : result.rows().get(0);
    }

    void perform(Request query) throws SQLException {
        try (StagingBudget budget = StagingBudget.of(sql.context)) {
            found(sql.hold(query, budget).size());
        }
    }

    /** Runs RETURN QUERY, or the last statement of a SQL routine. */
    void returnRows(Request query, Results results, boolean inSql) throws SQLException {
        try (StagingBudget budget = StagingBudget.of(sql.context)) {
            Optional<HeldValues> rows = sql.hold(query, results.needsAllRows() ? 0 : 1, budget);
            if (inSql) {
                results.addLast(rows.orElse(null));
            } else {
                HeldValues all = rows.orElseThrow(() -> Errors.server("42601", "query does not return tuples"));
                found(all.size());
                results.addExactly(all);
            }
        }
    }

    private void found(long rows) {
        frame.rowCount = rows;
        frame.setFound(rows > 0);
    }

    void call(Call call) throws SQLException {
        Request request = frame.request(call.sql());
        Signature signature = Overloads.resolve(sql, request, callIn(request.source()));
        List<Expr> written = callIn(Source.canonical(call.sql())).arguments();
        List<Target> outputs = new ArrayList<>();
        for (int i = 0; i < signature.arguments().size(); i++) {
            Definition.Formal formal = signature.definition().formals().get(i);
            Expr argument = signature.arguments().get(i).stream()
                    .findFirst()
                    .map(written::get)
                    .map(Overloads::valueOf)
                    .orElse(null);
            if (formal.isOutput() && argument instanceof Expr.Name name) {
                outputs.add(new Target(name.parts(), List.of()));
            } else if (formal.isOutput() && argument instanceof Expr.Placeholder slot) {
                outputs.add(new Target(List.of("$" + slot.number()), List.of()));
            } else if (formal.isOutput()) {
                throw Errors.server(
                        "42601",
                        "procedure parameter \"%s\" is an output parameter but corresponding argument is not writable"
                                .formatted(formal.name()));
            }
        }
        Table result = sql.run(request);
        for (int i = 0; i < outputs.size(); i++) {
            frame.assign(outputs.get(i), result.rows().get(0).fields().get(i));
        }
    }

    private static Expr.Call callIn(Source call) throws SQLException {
        return Walk.all(call.queryTree(), Expr.Call.class).get(0);
    }

    void open(Open open) throws SQLException {
        Variables.Slot slot = frame.variables.get(open.cursor()).slot();
        Request query = frame.request(open.query());
        if (slot.value.isNull()) {
            slot.value =
                    new Value(Type.CURSOR, Rows.text(sql.context.describer(), "SELECT shardfold.unused_cursor_name()"));
        }
        String scroll = slot.cursor == null ? open.scroll() : slot.cursor.scroll();
        sql.run(query.with(Source.canonical("DECLARE %s %s CURSOR FOR %s"
                .formatted(name(open.cursor()), scroll, query.source().canonical()))));
    }

    void fetch(Fetch fetch) throws SQLException {
        String count = fetch.count() == null
                ? ""
                : frame.value(fetch.count(), Type.INTEGER).text();
        if (count == null) {
            throw Errors.server("22004", "relative or absolute cursor position is null");
        }
        String verb = fetch.into().isEmpty() ? "MOVE" : "FETCH";
        Table result = sql.run("%s %s %s FROM %s".formatted(verb, fetch.direction(), count, name(fetch.cursor())));
        found(result.count());
        if (!fetch.into().isEmpty()) {
            frame.assign(fetch.into(), firstRow(result));
        }
    }

    void close(List<String> cursor) throws SQLException {
        sql.run("CLOSE " + name(cursor));
    }

    private String name(List<String> cursor) throws SQLException {
        Variables.Reference variable = frame.variables.get(cursor);
        String name = variable.value().text();
        if (name == null) {
            throw Errors.server("22004", "cursor variable \"%s\" is null".formatted(variable.slot().name));
        }
        return Quote.name(name);
    }
}
