package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The changes that the servers have logged for the driver's triggers during one statement, as {@code all-triggers.sql}
 * describes. They wait on disk if they are many.
 */
final class TriggerLog implements AutoCloseable {
    private static final Source TAKE =
            Source.canonical("SELECT * FROM shardfold.take_trigger_log(CAST($1 AS boolean))");

    /** An entry has its table, its operation, the old row, the new row and a seal. */
    private static final int WIDTH = 5;

    private final Evaluator sql;
    private final StatementContext context;
    private final StagingBudget budget;
    /** Those of rows. */
    private final HeldRows entries;

    private final Set<Triggers.Target> statements = new LinkedHashSet<>();
    /** For each table in the log, by its name there, a change without rows. */
    private final Map<String, Change> blanks = new HashMap<>();

    TriggerLog(Evaluator sql) {
        this.sql = sql;
        this.context = sql.context;
        this.budget = StagingBudget.of(context);
        this.entries = HeldRows.empty(budget, WIDTH);
    }

    /** Takes what the servers have logged so far. */
    void collect() throws SQLException {
        ShardMap map = context.map();
        CodePlacement placement = CodePlacement.of(map);
        List<Trigger> fired = map.triggers().stream()
                .filter(trigger -> placement.whyDriverFires(trigger).isPresent())
                .toList();
        List<Node> servers = new ArrayList<>(context.nodesWritten());
        if (fired.stream()
                .anyMatch(trigger ->
                        map.relation(trigger.relation()).orElseThrow().placement() != Relation.Placement.SHARDED)) {
            servers.add(0, Node.HOME);
        }
        boolean sealed = fired.stream().anyMatch(trigger -> trigger.definer() != null);
        Request take =
                new Request(TAKE, List.of(new Parameter.Untyped(String.valueOf(sealed))), TextRows.streaming(TAKE));
        List<TextRows> logs = context.onEach(
                servers,
                Access.READ,
                (node, server) -> TextRows.exact(Statements.execute(server, take, context.notices()), context));
        try {
            // New rows come in the order in which the statement gave them.
            for (Node owner : context.takeRowOrder()) {
                if (servers.contains(owner)) {
                    takeThroughNextRow(logs.get(servers.indexOf(owner)));
                }
            }
            for (TextRows log : logs) {
                while (!log.exhausted()) {
                    takeThroughNextRow(log);
                }
            }
        } finally {
            logs.forEach(Failures::discard);
        }
    }

    private void takeThroughNextRow(TextRows log) throws SQLException {
        for (@Nullable String[] entry = log.next(); entry != null; entry = log.next()) {
            Change change = changeOf(entry);
            if (change.isOfRow()) {
                entries.addCounted(Collections.singletonList(entry));
                return;
            }
            statements.add(new Triggers.Target(change.table(), change.operation()));
        }
    }

    private Change changeOf(@Nullable String[] entry) throws SQLException {
        String name = Objects.requireNonNull(entry[0]);
        Change blank = blanks.get(name);
        if (blank == null) {
            Relation table = context.map()
                    .resolve(Source.canonical(name).cursor().qualifiedName(), NameScope.QUALIFIED)
                    .orElseThrow();
            blank = Change.ofStatement(sql, table, Trigger.Operation.INSERT);
            blanks.put(name, blank);
        }
        Type type = blank.before().type();
        return new Change(
                blank.table(),
                Trigger.Operation.valueOf(Objects.requireNonNull(entry[1])),
                new Value(type, entry[2]),
                new Value(type, entry[3]),
                entry[4]);
    }

    /** The tables that have changed. */
    Stream<Relation> tables() {
        return blanks.values().stream().map(Change::table);
    }

    /** What the servers have run as a statement, which includes cascades. */
    Set<Triggers.Target> statements() {
        return statements;
    }

    /** Goes through the changes of rows, in their order. */
    void forEachBatch(HeldValues.Action<List<Change>> action) throws SQLException {
        entries.forEachBatch(batch -> {
            List<Change> changes = new ArrayList<>();
            for (@Nullable String[] entry : batch) {
                changes.add(changeOf(entry));
            }
            action.take(changes);
        });
    }

    /** The old or the new rows of one kind of change, as a transition table. */
    HeldValues rows(Triggers.Target target, Function<Change, Value> version) throws SQLException {
        HeldValues rows =
                HeldValues.table(budget, sql.types.named(target.table().sqlName()));
        forEachBatch(changes -> {
            for (Change change : changes) {
                if (target.includes(change.table(), change.operation())) {
                    rows.add(version.apply(change.in(target.table(), sql)));
                }
            }
        });
        return rows;
    }

    /** For changes that must outlast the statement, and with it their place on disk. */
    void requireFitInMemory() throws SQLException {
        entries.requireFitInMemory();
    }

    @Override
    public void close() {
        budget.close();
    }
}
