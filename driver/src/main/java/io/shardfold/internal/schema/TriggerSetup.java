package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sets the servers up for the triggers that the driver fires, as {@code all-triggers.sql} describes. */
public final class TriggerSetup {
    private static final String RULES = """
            SELECT CAST(ev_class AS int8), CAST(rulename AS text), pg_get_ruledef(oid) FROM pg_rewrite
            WHERE ev_type <> '1' AND ev_enabled <> 'D' AND ev_class >= 16384""";

    private record Rule(long relation, String name, String definition) {}

    /** A table, and whether the log is of its rows or of its statements. */
    private record Logged(Relation table, boolean rows) {}

    private final ShardMap map;
    private final CodePlacement placement;

    TriggerSetup(ShardMap map) {
        this.map = map;
        this.placement = CodePlacement.of(map);
    }

    /** Follows a change of the schema, which the map must show. It refuses code that no server and no driver could run. */
    public static void reconcile(StatementContext context, boolean nodesChanged, CatalogScope scope)
            throws SQLException {
        TriggerSetup setup = new TriggerSetup(context.map());
        Connection home = context.use(Node.HOME, Access.WRITE);
        if (nodesChanged) {
            Obstacle.refuseFirst(setup.obstacles(home));
            context.onEach(context.map().nodes(), Access.WRITE, (node, server) -> {
                setup.apply(node, server, scope);
                return node;
            });
        }
        setup.apply(Node.HOME, home, scope);
    }

    List<Obstacle> obstacles(Connection home) throws SQLException {
        return Stream.concat(otherLanguages().stream(), rules(home).stream()).toList();
    }

    private List<Obstacle> otherLanguages() {
        List<Obstacle> obstacles = new ArrayList<>();
        for (Trigger trigger : map.triggers()) {
            String reason = placement.whyDriverFires(trigger).orElse(null);
            if (reason != null && !placement.driverCanRun(trigger)) {
                obstacles.add(
                        new Obstacle(
                                trigger.relation(),
                                "trigger %s of %s cannot run on one server, since it %s, and the driver runs only PL/pgSQL"
                                        .formatted(
                                                trigger.name(), tableOf(trigger).name(), reason),
                                "Write it in PL/pgSQL, or if only its turn is in the way, give it a name that sorts after the other's."));
            }
        }
        return obstacles;
    }

    private List<Obstacle> rules(Connection home) throws SQLException {
        List<Obstacle> obstacles = new ArrayList<>();
        for (Rule rule : SchemaSql.catalog(home, RULES, Rule.class)) {
            Relation table = map.relation(rule.relation)
                    .filter(found -> found.placement() == Relation.Placement.SHARDED)
                    .orElse(null);
            Optional<String> obstacle = table == null ? Optional.empty() : placement.obstacle(table, actions(rule));
            if (table != null && obstacle.isPresent()) {
                obstacles.add(new Obstacle(
                        table.oid(),
                        "rule %s of %s cannot run on the node of its row: it %s"
                                .formatted(rule.name, table.name(), obstacle.get()),
                        "Use a trigger instead."));
            }
        }
        return obstacles;
    }

    /** Its condition and its commands, as statements. */
    private static String actions(Rule rule) {
        TokenCursor in = Source.canonical(rule.definition).cursor();
        in.skipTo("where", "do");
        int start = in.offset();
        in.skipTo("do");
        String condition = "SELECT " + in.textFrom(start) + ";";
        in.next();
        in.accept("instead");
        String commands = rule.definition.substring(in.offset()).strip().replaceFirst(";$", "");
        return in.at("nothing")
                ? condition
                : condition + (in.at("(") ? commands.substring(1, commands.length() - 1) : commands);
    }

    private Relation tableOf(Trigger trigger) {
        return map.relation(trigger.relation()).orElseThrow();
    }

    /** Home fires a shell's statement triggers too, for TRUNCATE and in a cascade. */
    void apply(Node node, Connection server, CatalogScope scope) throws SQLException {
        Set<List<String>> left = new LinkedHashSet<>();
        Map<Logged, Integer> types = new LinkedHashMap<>();
        Set<Logged> always = new HashSet<>();
        // Who fires a trigger can change with any code that it reaches, so all tables with triggers count.
        Set<Long> roots =
                map.triggers().stream().map(trigger -> tableOf(trigger).root()).collect(Collectors.toSet());
        List<Relation> among = map.relations().stream()
                .filter(table -> roots.contains(table.root()) || scope.contains(table.oid()))
                .toList();
        Map<Long, List<Relation>> trees = among.stream().collect(Collectors.groupingBy(Relation::root));
        for (Trigger trigger : map.triggers()) {
            Relation table = tableOf(trigger);
            boolean hasRows = node.isHome() != (table.placement() == Relation.Placement.SHARDED);
            if (placement.whyDriverFires(trigger).isEmpty() || trigger.timing() == Trigger.Timing.INSTEAD_OF) {
                continue;
            }
            List<Relation> tree = Objects.requireNonNull(trees.get(table.root()));
            if (hasRows || (node.isHome() && !trigger.isForEachRow())) {
                (trigger.inherited() ? tree : List.of(table))
                        .forEach(part -> left.add(List.of(part.sqlName(), trigger.name())));
            }
            List<Logged> logs = new ArrayList<>(List.of(new Logged(table, trigger.isForEachRow())));
            if (trigger.hasTransitionTables()) {
                tree.forEach(part -> logs.add(new Logged(part, true)));
            }
            for (Logged log : hasRows && table.view() == null ? logs : List.<Logged>of()) {
                types.merge(
                        log, trigger.operations() | (log.rows ? Trigger.FOR_EACH_ROW : 0), (one, other) -> one | other);
                if (!trigger.state().equals("O")) {
                    always.add(log);
                }
            }
        }
        Rows.run(
                server,
                "CALL shardfold.leave_triggers_to_driver(?, ?, ?, ?, ?, ?)",
                among.stream().map(Relation::sqlName).toArray(String[]::new),
                left.stream().map(pair -> pair.get(0)).toArray(String[]::new),
                left.stream().map(pair -> pair.get(1)).toArray(String[]::new),
                types.keySet().stream().map(log -> log.table.sqlName()).toArray(String[]::new),
                types.values().toArray(Integer[]::new),
                types.keySet().stream().map(always::contains).toArray(Boolean[]::new));
        if (node.isHome()) {
            Rows.run(server, "CALL shardfold.reconcile_twins()");
        }
    }
}
