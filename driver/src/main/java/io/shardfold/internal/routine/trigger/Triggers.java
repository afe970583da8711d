package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.view.ViewRules;
import io.shardfold.internal.write.view.ViewStack;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The triggers that the driver fires for one statement, in PostgreSQL's order: those before the statement, those before
 * each row, and when all its parts have run, those after each row and those after the statement.
 */
public final class Triggers {
    /** One kind of change to one table, or to any of its partitions. */
    record Target(Relation table, Trigger.Operation operation) {}

    private final Evaluator sql;
    private final StatementContext context;
    final TriggerRunner runner;

    /** The statement's own targets, each with the columns that an UPDATE sets. */
    private final Map<Target, Set<String>> targets = new LinkedHashMap<>();

    /** The changes, with their old rows, for which the BEFORE triggers have fired in time. */
    private final Set<List<Object>> announced = new HashSet<>();

    private final List<Change> changes = new ArrayList<>();
    private int depth;

    public Triggers(Evaluator sql, Queries queries) {
        this.sql = sql;
        this.context = sql.context;
        this.runner = new TriggerRunner(sql, queries);
    }

    /** Runs the statement, or a part of it. */
    public <T> T around(Source statement, SqlWork<T> work) throws SQLException {
        if (depth++ == 0) {
            context.takeRowOrder();
        }
        T result = null;
        try {
            begin(statement);
            result = work.run();
            collect();
            if (depth == 1) {
                fireAfter();
            }
            return result;
        } catch (SQLException e) {
            Failures.discard(result);
            throw e;
        } finally {
            depth--;
        }
    }

    private void begin(Source statement) throws SQLException {
        if (statement.cursor().at("truncate")) {
            beginTruncate(statement);
            return;
        }
        for (Write write : Walk.all(statement.tree(), Write.class)) {
            List<String> name = write.target().name();
            if (write instanceof Write.Merge merge) {
                for (Write.When.Action action :
                        List.of(Write.When.Action.INSERT, Write.When.Action.UPDATE, Write.When.Action.DELETE)) {
                    if (merge.clauses().stream().anyMatch(when -> when.action() == action)) {
                        begin(
                                name,
                                Trigger.Operation.valueOf(action.name()),
                                merge.clauses().stream()
                                        .flatMap(when -> when.assignments().stream())
                                        .toList());
                    }
                }
            } else {
                begin(name, Trigger.Operation.valueOf(ViewRules.eventOf(write).name()), write.assignments());
            }
            if (write instanceof Write.Insert insert
                    && insert.onConflict() != null
                    && !insert.onConflict().assignments().isEmpty()) {
                begin(name, Trigger.Operation.UPDATE, insert.onConflict().assignments());
            }
        }
    }

    /** It empties each table's partitions too, and the tables that refer to it, or it fails. */
    private void beginTruncate(Source statement) throws SQLException {
        ShardMap map = context.map();
        List<Relation> tables = new ArrayList<>();
        for (Uses.Name name : statement.uses().relations()) {
            map.resolve(
                            name.schema() == null ? List.of(name.name()) : List.of(name.schema(), name.name()),
                            context.scope())
                    .ifPresent(tables::add);
        }
        for (int i = 0; i < tables.size(); i++) {
            Relation table = tables.get(i);
            begin(List.of(table.schema(), table.name()), Trigger.Operation.TRUNCATE, List.of());
            Stream.concat(
                            map.relations().stream().filter(other -> other.root() == table.oid()),
                            Effects.of(map).childrenOf(table).stream())
                    .filter(other -> !tables.contains(other))
                    .toList()
                    .forEach(tables::add);
        }
    }

    /** A write to a view without INSTEAD OF triggers is one to its table. */
    private void begin(List<String> name, Trigger.Operation operation, List<Write.Assignment> assignments)
            throws SQLException {
        ShardMap map = context.map();
        Relation table = map.resolve(name, context.scope()).orElse(null);
        Set<String> columns = assignments.stream()
                .flatMap(each -> each.targets().stream())
                .map(Write.Target::column)
                .collect(Collectors.toSet());
        if (table != null && table.view() != null && operation != Trigger.Operation.TRUNCATE) {
            ViewStack views = ViewStack.of(map, table, Relation.Event.valueOf(operation.name()));
            columns = columns.stream()
                    .flatMap(column -> views.columnBelow(0, column).stream())
                    .collect(Collectors.toSet());
            table = views.takesWrite() ? views.bottom() : null;
        }
        if (table != null && targets.putIfAbsent(new Target(table, operation), columns) == null) {
            runner.fire(runner.due(ofStatement(new Target(table, operation), Trigger.Timing.BEFORE)));
        }
    }

    /** Takes what the servers have logged so far, which a trigger's own statements would otherwise find. */
    void collect() throws SQLException {
        changes.addAll(TriggerLog.take(sql));
    }

    /** Fires the triggers that come before these changes, or in their place. Gives those that are to be made, as the triggers have left them. */
    List<Change> before(List<Change> proposed, Trigger.Timing timing, Set<String> columns) throws SQLException {
        List<Change> changed = new ArrayList<>();
        for (int start = 0, end; start < proposed.size(); start = end) {
            Change first = proposed.get(start);
            List<Trigger> triggers = runner.triggers(first.table(), timing, true, first.operation(), () -> columns);
            // Each row must pass all its triggers before the next meets any.
            end = start + 1;
            while (triggers.size() <= 1
                    && end < proposed.size()
                    && proposed.get(end).table().oid() == first.table().oid()) {
                end++;
            }
            List<Change> rows = proposed.subList(start, end);
            if (canFireAhead(triggers, first.operation())) {
                rows.forEach(row -> announced.add(identity(row)));
                for (Trigger trigger : triggers) {
                    rows = through(trigger, rows);
                }
            }
            changed.addAll(rows);
        }
        return changed;
    }

    private boolean canFireAhead(List<Trigger> triggers, Trigger.Operation operation) throws SQLException {
        for (Trigger trigger : triggers) {
            if (trigger.timing() == Trigger.Timing.BEFORE && !runner.trustsDriver(trigger, operation)) {
                return false;
            }
        }
        return true;
    }

    private static List<Object> identity(Change change) {
        return List.of(
                change.table().root(),
                change.operation(),
                String.valueOf(change.before().text()));
    }

    private List<Change> through(Trigger trigger, List<Change> rows) throws SQLException {
        List<Firing> due = runner.due(
                rows.stream().map(row -> new Firing(trigger, row, Map.of())).toList());
        IdentityHashMap<Change, Value> returned = new IdentityHashMap<>();
        Iterator<Value> results = runner.fire(due).iterator();
        due.forEach(firing -> returned.put(firing.change(), results.next()));
        return rows.stream()
                .flatMap(row -> {
                    Value result = returned.get(row);
                    return result == null
                            ? Stream.of(row)
                            : result.isNull()
                                    ? Stream.empty()
                                    : Stream.of(row.after().isNull() ? row : row.withAfter(result));
                })
                .toList();
    }

    private void fireAfter() throws SQLException {

        Set<Target> all = new LinkedHashSet<>(targets.keySet());
        changes.stream()
                .filter(change -> !change.isOfRow() && targetOf(change).isEmpty())
                .forEach(change -> all.add(new Target(change.table(), change.operation())));
        List<Firing> missed = new ArrayList<>();
        for (Target cascaded :
                all.stream().filter(target -> !targets.containsKey(target)).toList()) {
            missed.addAll(ofStatement(cascaded, Trigger.Timing.BEFORE));
        }
        List<Firing> after = new ArrayList<>();
        IdentityHashMap<Trigger, Map<String, Table>> transitions = new IdentityHashMap<>();
        for (Change change : changes.stream().filter(Change::isOfRow).toList()) {
            Supplier<Set<String>> columns =
                    () -> targetOf(change).map(targets::get).orElseGet(change::changedColumns);
            for (Trigger trigger :
                    runner.triggers(change.table(), Trigger.Timing.BEFORE, true, change.operation(), columns)) {
                if (!announced.contains(identity(change))) {
                    missed.add(new Firing(trigger, change, Map.of()));
                }
            }
            for (Trigger trigger :
                    runner.triggers(change.table(), Trigger.Timing.AFTER, true, change.operation(), columns)) {
                if (!transitions.containsKey(trigger)) {
                    transitions.put(trigger, transitionTables(trigger, new Target(change.table(), change.operation())));
                }
                after.add(new Firing(trigger, change, Objects.requireNonNull(transitions.get(trigger))));
            }
        }
        // An upsert's UPDATE triggers come before its INSERT triggers.
        List<Target> lastFirst = new ArrayList<>(all);
        Collections.reverse(lastFirst);
        for (Target target : lastFirst) {
            after.addAll(ofStatement(target, Trigger.Timing.AFTER));
        }
        fireLate(runner.due(missed));
        fireOrDefer(runner.due(after));
    }

    private Optional<Target> targetOf(Change change) {
        return targets.keySet().stream()
                .filter(target -> target.operation == change.operation()
                        && target.table.root() == change.table().root())
                .findFirst();
    }

    private List<Firing> ofStatement(Target target, Trigger.Timing timing) throws SQLException {
        List<Firing> firings = new ArrayList<>();
        Supplier<Set<String>> columns = () -> targets.getOrDefault(target, Set.copyOf(target.table.columnNames()));
        for (Trigger trigger : runner.triggers(target.table, timing, false, target.operation, columns)) {
            firings.add(new Firing(
                    trigger,
                    Change.ofStatement(sql, target.table, target.operation),
                    transitionTables(trigger, target)));
        }
        return firings;
    }

    private Map<String, Table> transitionTables(Trigger trigger, Target target) throws SQLException {
        if (!trigger.hasTransitionTables()) {
            return Map.of();
        }
        List<Change> own = new ArrayList<>();
        for (Change change : changes) {
            if (change.isOfRow()
                    && change.operation() == target.operation
                    && change.table().root() == target.table.root()) {
                own.add(change.in(target.table, sql));
            }
        }
        Type row = Type.record(sql.types.named(target.table.sqlName()).fields());
        Map<String, Table> tables = new HashMap<>();
        Optional.ofNullable(trigger.oldTable())
                .ifPresent(name -> tables.put(
                        name, Table.of(row, own.stream().map(Change::before).toList())));
        Optional.ofNullable(trigger.newTable())
                .ifPresent(name -> tables.put(
                        name, Table.of(row, own.stream().map(Change::after).toList())));
        return tables;
    }

    /**
     * A server makes some changes by itself, as in a cascade, and their BEFORE triggers fire only now. That is the same if
     * they do not look at the tables that have changed, and leave the rows as they are.
     */
    private void fireLate(List<Firing> firings) throws SQLException {
        ShardMap map = context.map();
        CodePlacement placement = CodePlacement.of(map);
        Set<String> changed = Stream.concat(
                        targets.keySet().stream().map(Target::table),
                        changes.stream().map(Change::table))
                .flatMap(table -> Stream.of(
                        table.name(), map.relation(table.root()).orElseThrow().name()))
                .collect(Collectors.toSet());
        for (Trigger trigger : firings.stream().map(Firing::trigger).distinct().toList()) {
            Stream<String> named = placement.bodyOf(trigger).stream()
                    .flatMap(body -> map.namedBy(Uses.of(body.text())))
                    .map(Relation::name);
            if (Stream.concat(placement.reachOf(trigger).sharded().stream(), named)
                    .anyMatch(changed::contains)) {
                throw tooLate(trigger, "uses a table that the statement changes");
            }
        }
        Iterator<Value> returned = runner.fire(firings).iterator();
        for (Firing firing : firings) {
            Change change = firing.change();
            Value row = returned.next();
            if (change.isOfRow()
                    && (row.isNull()
                            || (!change.after().isNull()
                                    && !new Change(change.table(), change.operation(), change.after(), row, null)
                                            .changedColumns()
                                            .isEmpty()))) {
                throw tooLate(firing.trigger(), "changes or skips the row");
            }
        }
    }

    private static SQLException tooLate(Trigger trigger, String fault) {
        return Errors.refusal(
                "BEFORE trigger %s %s, and the driver could not fire it ahead of a change that came from a cascade, or from a view or MERGE that it cannot take apart, or that needs its owner's rights"
                        .formatted(trigger.name(), fault),
                "Write the table with an INSERT, UPDATE or DELETE of its own, as a member of any role that the trigger runs as.");
    }

    private void fireOrDefer(List<Firing> firings) throws SQLException {
        List<Firing> now = new ArrayList<>();
        for (Firing firing : firings) {
            Trigger trigger = firing.trigger();
            String schema = firing.change().table().schema();
            if (trigger.deferrable() && context.isDeferred(schema, trigger.name(), trigger.initiallyDeferred())) {
                context.subtransactions()
                        .defer(
                                schema,
                                trigger.name(),
                                trigger.initiallyDeferred(),
                                later -> runner.fire(List.of(firing)));
            } else {
                now.add(firing);
            }
        }
        runner.fire(now);
    }
}
