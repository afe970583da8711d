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
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.view.ViewRules;
import io.shardfold.internal.write.view.ViewStack;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The triggers that the driver fires for one statement, in PostgreSQL's order: those before the statement, those before
 * each row, and when all its parts have run, those after each row and those after the statement.
 */
public final class Triggers {
    /** One kind of change to one table, or to any of its partitions. */
    record Target(Relation table, Trigger.Operation operation) {
        boolean includes(Relation part, Trigger.Operation done) {
            return operation == done && table.root() == part.root();
        }
    }

    private final Evaluator sql;
    private final StatementContext context;
    final TriggerRunner runner;

    /** The statement's own targets, each with the columns that an UPDATE sets. */
    private final Map<Target, Set<String>> targets = new LinkedHashMap<>();

    /** The {@linkplain #identity changes} for which the BEFORE triggers have fired in time. */
    private final LongStream.Builder announced = LongStream.builder();

    private final TriggerLog log;
    /** By the oid of their trigger, which has one operation. */
    private final Map<Long, Map<String, HeldValues>> transitions = new HashMap<>();

    private int depth;
    private boolean ended;

    public Triggers(Evaluator sql, Queries queries) {
        this.sql = sql;
        this.context = sql.context;
        this.log = new TriggerLog(sql);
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
            if (--depth == 0) {
                ended = true;
                log.close();
            }
        }
    }

    /** Whether its statement is over. */
    public boolean hasEnded() {
        return ended;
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
        log.collect();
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

    /** A digest of the table, the operation and the old row. */
    private static long identity(Change change) {
        String text = change.table().root() + " " + change.operation()
                + change.before().text();
        UUID digest = UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
        return digest.getMostSignificantBits() ^ digest.getLeastSignificantBits();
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
        List<Target> all = new ArrayList<>(targets.keySet());
        for (Target logged : log.statements()) {
            if (targetOf(logged.table, logged.operation).isEmpty()) {
                all.add(logged);
                fireLate(ofStatement(logged, Trigger.Timing.BEFORE));
            }
        }
        long[] inTime = announced.build().sorted().toArray();
        log.forEachBatch(changes -> fireLate(ofRows(changes, Trigger.Timing.BEFORE).stream()
                .filter(firing -> Arrays.binarySearch(inTime, identity(firing.change())) < 0)
                .toList()));

        // No WHEN may see what a trigger has done for an earlier row.
        Deque<BitSet> due = new ArrayDeque<>();
        log.forEachBatch(changes -> due.add(runner.areDue(ofRows(changes, Trigger.Timing.AFTER))));
        // An upsert's UPDATE triggers come before its INSERT triggers.
        Collections.reverse(all);
        List<Firing> last = new ArrayList<>();
        for (Target target : all) {
            last.addAll(runner.due(ofStatement(target, Trigger.Timing.AFTER)));
        }
        log.forEachBatch(changes -> {
            List<Firing> firings = ofRows(changes, Trigger.Timing.AFTER);
            fireOrDefer(due.pop().stream().mapToObj(firings::get).toList());
        });
        fireOrDefer(last);
    }

    private Optional<Target> targetOf(Relation table, Trigger.Operation operation) {
        return targets.keySet().stream()
                .filter(target -> target.includes(table, operation))
                .findFirst();
    }

    private List<Firing> ofRows(List<Change> changes, Trigger.Timing timing) throws SQLException {
        List<Firing> firings = new ArrayList<>();
        for (Change change : changes) {
            Supplier<Set<String>> columns = () -> targetOf(change.table(), change.operation())
                    .map(targets::get)
                    .orElseGet(change::changedColumns);
            for (Trigger trigger : runner.triggers(change.table(), timing, true, change.operation(), columns)) {
                firings.add(new Firing(
                        trigger, change, transitionTables(trigger, new Target(change.table(), change.operation()))));
            }
        }
        return firings;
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

    private Map<String, HeldValues> transitionTables(Trigger trigger, Target target) throws SQLException {
        if (!trigger.hasTransitionTables()) {
            return Map.of();
        }
        Map<String, HeldValues> tables = transitions.get(trigger.oid());
        if (tables == null) {
            tables = new HashMap<>();
            if (trigger.oldTable() != null) {
                tables.put(trigger.oldTable(), log.rows(target, Change::before));
            }
            if (trigger.newTable() != null) {
                tables.put(trigger.newTable(), log.rows(target, Change::after));
            }
            transitions.put(trigger.oid(), tables);
        }
        return tables;
    }

    /**
     * A server makes some changes by itself, as in a cascade, and their BEFORE triggers fire only now. That is the same if
     * they do not look at the tables that have changed, and leave the rows as they are.
     */
    private void fireLate(List<Firing> missed) throws SQLException {
        List<Firing> firings = runner.due(missed);
        ShardMap map = context.map();
        CodePlacement placement = CodePlacement.of(map);
        Set<String> changed = Stream.concat(targets.keySet().stream().map(Target::table), log.tables())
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
                log.requireFitInMemory();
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
