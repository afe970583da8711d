package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes the changes that the servers have logged for the driver's triggers, as {@code all-triggers.sql} describes. */
final class TriggerLog {
    private static final Source TAKE =
            Source.canonical("SELECT * FROM shardfold.take_trigger_log(CAST($1 AS boolean))");

    private TriggerLog() {}

    /** New rows come in the order in which the statement gave them. */
    static List<Change> take(Evaluator sql) throws SQLException {
        StatementContext context = sql.context;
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
                new Request(TAKE, List.of(new Parameter.Untyped(String.valueOf(sealed))), ResultOptions.asText(0));
        List<List<@Nullable String[]>> logs = context.onEach(
                servers,
                Access.READ,
                (node, server) -> TextRows.readAll(Statements.execute(server, take, context.notices()), context));

        Map<String, Change> tables = new HashMap<>();
        Map<Node, Deque<Change>> changes = new LinkedHashMap<>();
        for (int i = 0; i < servers.size(); i++) {
            Deque<Change> own = new ArrayDeque<>();
            for (@Nullable String[] entry : logs.get(i)) {
                String name = Objects.requireNonNull(entry[0]);
                Change blank = tables.get(name);
                if (blank == null) {
                    Relation table = map.resolve(Source.canonical(name).cursor().qualifiedName(), NameScope.QUALIFIED)
                            .orElseThrow();
                    blank = Change.ofStatement(sql, table, Trigger.Operation.INSERT);
                    tables.put(name, blank);
                }
                Type type = blank.before().type();
                own.add(new Change(
                        blank.table(),
                        Trigger.Operation.valueOf(Objects.requireNonNull(entry[1])),
                        new Value(type, entry[2]),
                        new Value(type, entry[3]),
                        entry[4]));
            }
            changes.put(servers.get(i), own);
        }
        return inOrder(changes, context.takeRowOrder());
    }

    private static List<Change> inOrder(Map<Node, Deque<Change>> changes, List<Node> owners) {
        List<Change> all = new ArrayList<>();
        for (Node owner : owners) {
            Deque<Change> own = changes.getOrDefault(owner, new ArrayDeque<>());
            for (boolean ofRow = false; !ofRow && !own.isEmpty(); all.add(own.pop())) {
                ofRow = own.getFirst().isOfRow();
            }
        }
        changes.values().forEach(all::addAll);
        return all;
    }
}
