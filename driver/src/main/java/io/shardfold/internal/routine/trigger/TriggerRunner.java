package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.builtins.SequenceDraws;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.exec.rows.TextArray;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.call.Invoker;
import io.shardfold.internal.routine.catalog.Definition;
import io.shardfold.internal.routine.interpreter.Interpreter;
import io.shardfold.internal.routine.interpreter.Results;
import io.shardfold.internal.routine.interpreter.Variables;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.plpgsql.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs the functions of triggers. Home runs one that uses no sharded table, for many rows at once, and the driver any other. */
public final class TriggerRunner {
    private record Condition(@Nullable String sql) {}

    /** The functions of {@code home-triggers.sql} that run a trigger's code on home. */
    private record Twin(boolean exists, @Nullable String firer) {}

    private static final String TWIN = """
            SELECT pg_catalog.to_regproc('shardfold.' || shardfold.twin_name(CAST(? AS oid))) IS NOT NULL,
                CAST(pg_catalog.to_regproc('shardfold.' || shardfold.firer_name(CAST(? AS name))) AS text)""";

    private final Evaluator sql;
    private final StatementContext context;
    private final Queries queries;

    private @Nullable Boolean isReplica;

    TriggerRunner(Evaluator sql, Queries queries) {
        this.sql = sql;
        this.context = sql.context;
        this.queries = queries;
    }

    /** Whether a trigger's function is one that home can run for a sharded table. */
    public static boolean fitsHome(CodePlacement placement, Trigger trigger) {
        Reach reach = placement.reachOf(trigger);
        boolean definer = trigger.definer() != null;
        return !CodePlacement.usesShardedRows(reach)
                && !reach.has(Reach.Trait.DDL)
                && !reach.has(Reach.Trait.TRIGGER_DEPTH)
                && (definer || (reach.home() && !reach.dynamic() && !placement.needsDriversTime(trigger)))
                && !trigger.hasTransitionTables()
                && trigger.timing() != Trigger.Timing.INSTEAD_OF;
    }

    /** Those of a table that the driver fires at this point. {@code columns} are those that an UPDATE sets. */
    List<Trigger> triggers(
            Relation table,
            Trigger.Timing timing,
            boolean forEachRow,
            Trigger.Operation operation,
            Supplier<Set<String>> columns)
            throws SQLException {
        List<Trigger> found = new ArrayList<>();
        for (Trigger trigger : CodePlacement.of(context.map()).driverTriggersOf(table)) {
            if (trigger.timing() == timing
                    && trigger.isForEachRow() == forEachRow
                    && trigger.firesOn(operation)
                    && (operation != Trigger.Operation.UPDATE
                            || trigger.columns().isEmpty()
                            || !Collections.disjoint(trigger.columns(), columns.get()))
                    && (trigger.state().equals("A") || trigger.state().equals("R") == isReplica())) {
                found.add(trigger);
            }
        }
        return found;
    }

    private boolean isReplica() throws SQLException {
        if (isReplica == null) {
            isReplica = context.actsAsReplica();
        }
        return isReplica;
    }

    /** Those whose WHEN holds. */
    List<Firing> due(List<Firing> firings) throws SQLException {
        return areDue(firings).stream().mapToObj(firings::get).toList();
    }

    /** The same, as their positions. */
    BitSet areDue(List<Firing> firings) throws SQLException {
        Set<Firing> skipped = Collections.newSetFromMap(new IdentityHashMap<>());
        Map<Trigger, List<Firing>> conditional = firings.stream()
                .filter(firing -> firing.trigger().mayHaveCondition())
                .collect(Collectors.groupingBy(Firing::trigger));
        for (Map.Entry<Trigger, List<Firing>> group : conditional.entrySet()) {
            String condition = conditionOf(group.getKey());
            List<Firing> all = group.getValue();
            if (condition != null) {
                Rewrite query = Rewrite.empty();
                List<Value> holds = sql.run(query.request("""
                        SELECT %1$s FROM ROWS FROM (pg_catalog.unnest(%2$s), pg_catalog.unnest(%3$s)) shardfold_rows (shardfold_old, shardfold_new),
                            pg_catalog.unnest(ARRAY[CAST(shardfold_old AS %4$s)]) old, pg_catalog.unnest(ARRAY[CAST(shardfold_new AS %4$s)]) new""".formatted(
                                condition.replace("pg_trigger_depth()", String.valueOf(sql.stack.triggerDepth())),
                                texts(query, all, firing -> firing.change()
                                        .before()
                                        .text()),
                                texts(query, all, firing -> firing.change()
                                        .after()
                                        .text()),
                                all.get(0).change().table().sqlName())))
                        .rows();
                IntStream.range(0, all.size())
                        .filter(i -> !holds.get(i).fields().get(0).isTrue())
                        .forEach(i -> skipped.add(all.get(i)));
            }
        }
        BitSet due = new BitSet();
        IntStream.range(0, firings.size()).forEach(i -> due.set(i, !skipped.contains(firings.get(i))));
        return due;
    }

    private static String texts(Rewrite query, List<Firing> firings, Function<Firing, @Nullable String> text) {
        return query.bind(new Value(
                Type.plain("text[]"),
                TextArray.of(firings.stream().map(text).toList()).value()));
    }

    private @Nullable String conditionOf(Trigger trigger) throws SQLException {
        return StatementCache.remember(context, Condition.class, trigger.oid(), () -> Rows.records(
                                context.describer(),
                                "SELECT shardfold.trigger_condition(CAST(? AS oid))",
                                Condition.class,
                                trigger.oid())
                        .get(0))
                .sql;
    }

    /** Whether its function can be run for rows that no server has sealed. */
    boolean trustsDriver(Trigger trigger, Trigger.Operation operation) throws SQLException {
        return operation == Trigger.Operation.INSERT || new Invoker(sql).hasRightsOf(trigger.definer());
    }

    /** Gives the row that each returns. */
    List<Value> fire(List<Firing> firings) throws SQLException {
        List<Value> returned = new ArrayList<>();
        IdentityHashMap<Trigger, Optional<String>> firers = new IdentityHashMap<>();
        for (Firing firing : firings) {
            if (!firers.containsKey(firing.trigger())) {
                firers.put(firing.trigger(), firerOf(firing));
            }
        }
        for (int start = 0, end; start < firings.size(); start = end) {
            Optional<String> firer =
                    Objects.requireNonNull(firers.get(firings.get(start).trigger()));
            end = start + 1;
            while (firer.isPresent()
                    && end < firings.size()
                    && firer.equals(firers.get(firings.get(end).trigger()))) {
                end++;
            }
            List<Firing> run = firings.subList(start, end);
            returned.addAll(sql.stack.inTrigger(
                    () -> firer.isPresent() ? onHome(firer.get(), run) : List.of(interpret(run.get(0)))));
        }
        return returned;
    }

    /** The function on home that fires it, if any can. */
    private Optional<String> firerOf(Firing firing) throws SQLException {
        Trigger trigger = firing.trigger();
        if (!fitsHome(CodePlacement.of(context.map()), trigger)) {
            return Optional.empty();
        }
        Twin twin = StatementCache.remember(context, Twin.class, trigger.oid(), () -> Rows.records(
                        context.describer(), TWIN, Twin.class, trigger.functionOid(), trigger.definer())
                .get(0));
        return !twin.exists
                ? Optional.empty()
                : trigger.definer() == null ? Optional.of("shardfold.fire") : Optional.ofNullable(twin.firer);
    }

    private List<Value> onHome(String firer, List<Firing> firings) throws SQLException {
        List<Trigger> triggers =
                firings.stream().map(Firing::trigger).distinct().toList();
        Rewrite call = Rewrite.empty();
        StringJoiner arguments = new StringJoiner(", ")
                .add(call.bind(new Value(
                        Type.plain("oid[]"),
                        "{" + SqlText.list(triggers, trigger -> String.valueOf(trigger.oid())) + "}")))
                .add("CAST(%s AS int[])"
                        .formatted(
                                texts(call, firings, firing -> String.valueOf(triggers.indexOf(firing.trigger()) + 1))))
                .add(texts(call, firings, firing -> firing.change().operation().name()))
                .add(texts(call, firings, firing -> firing.change().before().text()))
                .add(texts(call, firings, firing -> firing.change().after().text()));
        if (triggers.get(0).definer() != null) {
            arguments.add(texts(call, firings, firing -> firing.change().seal()));
        }
        boolean answers = triggers.stream().anyMatch(trigger -> trigger.timing() == Trigger.Timing.BEFORE);
        Request request = call.request((answers ? "SELECT pg_catalog.unnest(%s(%s))" : "SELECT WHERE %s(%s) IS NULL")
                .formatted(firer, arguments));

        // What the code may do to settings, sequences, the clock and reference tables is judged from calls of its
        // functions.
        Source calls =
                Source.canonical("SELECT " + SqlText.list(triggers, trigger -> Quote.name(trigger.function()) + "()"));
        tellQuery(triggers);
        context.willRun(calls);
        queries.time().announce(calls);
        SqlWork<Result> fire =
                () -> Statements.execute(context.use(Node.HOME, Access.WRITE), request, context.notices());
        List<@Nullable String[]> rows = TextRows.readAll(
                Capture.around(context, Effects.of(context.map()).ofCalls(calls), () -> SequenceDraws.of(context, calls)
                        .around(fire)),
                context);
        context.settingsMayHaveChanged(calls, List.of());
        return IntStream.range(0, firings.size())
                .mapToObj(i -> new Value(firings.get(i).change().after().type(), answers ? rows.get(i)[0] : null))
                .toList();
    }

    /** Home would otherwise give its triggers the statement that fires them as {@code current_query()}. */
    private void tellQuery(List<Trigger> triggers) throws SQLException {
        CodePlacement placement = CodePlacement.of(context.map());
        if (triggers.stream()
                .flatMap(trigger -> placement.bodyOf(trigger).stream())
                .anyMatch(body -> body.text().toLowerCase(Locale.ROOT).contains("current_query"))) {
            Rows.text(
                    context.use(Node.HOME, Access.WRITE),
                    "SELECT pg_catalog.set_config('shardfold.query', ?, true)",
                    sql.stack.currentQuery().text());
        }
    }

    private Value interpret(Firing firing) throws SQLException {
        Trigger trigger = firing.trigger();
        Definition function = Definition.named(context, List.of(trigger.functionSchema(), trigger.function())).stream()
                .filter(each -> each.oid() == trigger.functionOid())
                .findFirst()
                .orElseThrow();
        Invoker invoker = new Invoker(sql);
        Program program = function.program();
        if (program == null || !invoker.hasRightsOf(function.definer())) {
            throw Invoker.cannotRun(
                    function,
                    CodePlacement.of(context.map()).whyDriverFires(trigger).orElseThrow());
        }
        // What an AFTER trigger returns is ignored.
        Type row = firing.change().after().type();
        boolean ignored = trigger.timing() == Trigger.Timing.AFTER || !trigger.isForEachRow();
        Results results = Results.ofOne(sql, ignored ? Type.RECORD : row);
        Interpreter code = new Interpreter(
                sql,
                program,
                function.title(),
                variablesOf(firing),
                firing.transitionTables(),
                !function.isVolatile(),
                results);
        return invoker.within(function, code::run).all().get(0);
    }

    private static Variables variablesOf(Firing firing) {
        Trigger trigger = firing.trigger();
        Change change = firing.change();
        Type name = Type.plain("name");
        List<String> arguments = trigger.arguments();
        Variables variables = new Variables(trigger.function());
        variables.declare("new", change.after());
        variables.declare("old", change.before());
        variables.declare("tg_name", new Value(name, trigger.name()));
        variables.declare("tg_when", Value.of(trigger.timing().name().replace('_', ' ')));
        variables.declare("tg_level", Value.of(trigger.isForEachRow() ? "ROW" : "STATEMENT"));
        variables.declare("tg_op", Value.of(change.operation().name()));
        variables.declare(
                "tg_relid",
                new Value(Type.plain("oid"), String.valueOf(change.table().oid())));
        variables.alias(
                "tg_relname",
                variables.declare(
                        "tg_table_name", new Value(name, change.table().name())));
        variables.declare("tg_table_schema", new Value(name, change.table().schema()));
        variables.declare("tg_nargs", new Value(Type.INTEGER, String.valueOf(arguments.size())));
        variables.declare(
                "tg_argv",
                new Value(
                        Type.plain("text[]"),
                        arguments.isEmpty()
                                ? null
                                : "[0:%d]=%s"
                                        .formatted(
                                                arguments.size() - 1,
                                                TextArray.of(arguments).value())));
        return variables;
    }
}
