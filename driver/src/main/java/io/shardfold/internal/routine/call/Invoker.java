package io.shardfold.internal.routine.call;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.catalog.Definition;
import io.shardfold.internal.routine.catalog.Signature;
import io.shardfold.internal.routine.interpreter.Interpreter;
import io.shardfold.internal.routine.interpreter.Results;
import io.shardfold.internal.routine.interpreter.Variables;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.plpgsql.Program;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs one routine with the values of its arguments: whole on one server if it can, and otherwise in the driver. */
public final class Invoker {
    private record MayExecute(boolean may) {}

    private final Evaluator sql;
    private final StatementContext context;

    public Invoker(Evaluator sql) {
        this.sql = sql;
        this.context = sql.context;
    }

    /** One value, unless it returns a set. A procedure gives a record of its outputs. */
    HeldValues invoke(Signature signature, List<Value> arguments, StagingBudget budget) throws SQLException {
        Definition definition = signature.definition();
        Routine routine = context.map().routine(definition.plainName()).orElseThrow();
        CodePlacement placement = CodePlacement.of(context.map());
        Program program = definition.program();
        boolean keyed = placement.keyOf(routine, context.scope()).isPresent()
                && !(definition.returnType().equals("record")
                        && definition.formals().stream().noneMatch(Definition.Formal::isOutput));
        if (keyed) {
            return onOneServer(signature, arguments, budget);
        }
        if (program == null || !hasRightsOf(definition.definer())) {
            boolean named = program == null
                    && routine.bodies().stream()
                            .anyMatch(body ->
                                    body.oid() == definition.oid() && placement.mentionsShardedTable(body.text()));
            if (named || (program != null && CodePlacement.usesShardedRows(routine.reach()))) {
                throw cannotRun(definition, placement.whyNotKeyed(routine));
            }
            return onOneServer(signature, arguments, budget);
        }
        requireExecute(definition);
        if (definition.strict() && arguments.stream().anyMatch(Value::isNull)) {
            return definition.returnsSet()
                    ? new HeldValues(budget, signature.result())
                    : HeldValues.of(budget, Value.nullOf(signature.result()));
        }
        SqlWork<HeldValues> body = () -> sql.stack.inProcedure(() -> interpret(signature, program, arguments, budget));
        return definition.procedure()
                        && definition.definer() == null
                        && definition.settings().isEmpty()
                ? body.run()
                : sql.stack.atomic(() -> within(definition, body));
    }

    public static SQLException cannotRun(Definition definition, String obstacle) {
        return definition.program() == null
                ? Errors.refusal(
                        "function %s uses a sharded table, and the driver cannot run code in %s"
                                .formatted(definition.title(), definition.language()),
                        "Write it in SQL or PL/pgSQL.")
                : Errors.refusal(
                        "SECURITY DEFINER function %s cannot run on one server, since it %s, and the driver lacks the rights of its owner %s"
                                .formatted(definition.title(), obstacle, definition.definer()),
                        "Keep it to one shard key or to local tables, make it SECURITY INVOKER, or connect as a member of that role.");
    }

    private HeldValues onOneServer(Signature signature, List<Value> arguments, StagingBudget budget)
            throws SQLException {
        Rewrite text = Rewrite.empty();
        String call = signature.call(arguments.stream()
                .map(value -> text.bind(value) + (value.type().isString() ? signature.collation() : ""))
                .toList());
        boolean inFrom = signature.definition().returnType().equals("record")
                && signature.definition().formals().stream().noneMatch(Definition.Formal::isOutput)
                && !signature.result().fields().isEmpty();
        String statement = signature.definition().procedure()
                ? "CALL " + call
                : inFrom
                        ? "SELECT r FROM %s AS r (%s)"
                                .formatted(
                                        call,
                                        SqlText.list(
                                                signature.result().fields(),
                                                field -> Quote.name(field.name()) + " "
                                                        + field.type().sql()))
                        : "SELECT " + call;
        HeldValues values = new HeldValues(budget, signature.result());
        Optional<HeldValues> rows = sql.holdAsItIs(text.request(statement), budget);
        if (rows.isPresent()) {
            rows.get()
                    .forEach(row -> values.add(
                            signature.definition().procedure()
                                    ? row
                                    : row.fields().get(0)));
        }
        return values;
    }

    /** Whether the session may take on a role, as it must to run that role's SECURITY DEFINER code. */
    public boolean hasRightsOf(@Nullable String role) throws SQLException {
        return role == null
                || role.equals(context.scope().role())
                || Rows.test(
                        context.describer(),
                        "SELECT pg_catalog.pg_has_role(session_user, CAST(? AS name), 'MEMBER')",
                        role);
    }

    private void requireExecute(Definition definition) throws SQLException {
        MayExecute known = StatementCache.remember(
                context,
                MayExecute.class,
                definition.oid(),
                () -> new MayExecute(Rows.test(
                        context.describer(),
                        "SELECT pg_catalog.has_function_privilege(CAST(? AS oid), 'EXECUTE')",
                        definition.oid())));
        if (!known.may) {
            throw Errors.server(
                    "42501",
                    "permission denied for %s %s"
                            .formatted(definition.procedure() ? "procedure" : "function", definition.plainName()));
        }
    }

    /** Runs work with a routine's settings and its owner's role. If it fails, the rollback puts them back. */
    public <T> T within(Definition definition, SqlWork<T> work) throws SQLException {
        List<String> settings = new ArrayList<>(definition.settings());
        if (definition.definer() != null
                && !definition.definer().equals(context.scope().role())) {
            settings.add(0, "role=" + definition.definer());
        }
        Deque<Request> undoing = new ArrayDeque<>();
        for (String setting : settings) {
            String name = Quote.literal(setting.substring(0, setting.indexOf('=')));
            Rewrite set = Rewrite.empty();
            String value = set.bind(Value.of(setting.substring(setting.indexOf('=') + 1)));
            Value before = sql.values(set.request(
                            "SELECT pg_catalog.current_setting(%1$s, true), pg_catalog.set_config(%1$s, %2$s, true)"
                                    .formatted(name, value)))
                    .get(0);
            Rewrite reset = Rewrite.empty();
            undoing.push(
                    reset.request("SELECT pg_catalog.set_config(%s, %s, true)".formatted(name, reset.bind(before))));
        }
        T result = definition.isVolatile() ? sql.stack.reading(null, work) : work.run();
        for (Request undo : undoing) {
            sql.run(undo);
        }
        return result;
    }

    private HeldValues interpret(Signature signature, Program program, List<Value> arguments, StagingBudget budget)
            throws SQLException {
        Definition definition = signature.definition();
        Variables variables = new Variables(definition.plainName(), signature.collation());
        List<Variables.Slot> outputs = new ArrayList<>();
        Iterator<Value> given = arguments.iterator();
        int number = 0;
        for (int i = 0; i < definition.formals().size(); i++) {
            Definition.Formal formal = definition.formals().get(i);
            Type type = signature.types().get(i);
            Value value = definition.procedure() || formal.isInput() ? given.next() : Value.nullOf(type);
            if (formal.isInput() || !program.isSql()) {
                Variables.Slot slot = variables.declare(
                        "$" + ++number, type, type.isRecord() ? value : new Value(type, value.text()));
                variables.alias(formal.name(), slot);
                if (formal.isOutput()) {
                    outputs.add(slot);
                }
            }
        }
        variables.declare("$0", Value.nullOf(signature.result()));
        Results results = new Results(sql, signature.result(), definition.returnsSet(), outputs, budget);
        return new Interpreter(sql, program, definition.title(), variables, Map.of(), !definition.isVolatile(), results)
                .run();
    }

    /** Runs the code of a DO block. Home compiles it first, and so finds the errors that it would before any of it ran. */
    public void runBlock(String code) throws SQLException {
        Program program;
        try {
            program = Program.parse("plpgsql", code);
        } catch (SQLException unreadable) {
            sql.onHome("BEGIN RETURN; " + code + "\n; END");
            throw unreadable;
        }
        String block = code.substring(program.start());
        List<Token> tokens = Lexer.lex(block);
        sql.onHome("%sBEGIN RETURN; %s\n%s END"
                .formatted(
                        code.substring(0, program.start()),
                        block,
                        tokens.get(tokens.size() - 1).is(";") ? "" : ";"));
        Results nothing = Results.ofOne(sql, Type.VOID);
        sql.stack.inProcedure(() -> new Interpreter(
                        sql, program, "inline_code_block", new Variables("inline_code_block"), Map.of(), false, nothing)
                .run());
    }
}
