package io.shardfold.internal.planner;

import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.analysis.WriteTargets;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.plpgsql.Program;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides where stored code runs. It runs unchanged on home if it reaches no sharded table, and on a node if it is
 * {@linkplain KeyedRoutines proven} to keep to that node. The driver runs the rest.
 */
public final class CodePlacement {
    /** The argument, from 0, on whose node a routine runs. */
    public record KeyArgument(int position, KeyKind kind) {}

    /** Either the argument, or why there is none. */
    private record Verdict(@Nullable KeyArgument key, String obstacle) {}

    private final ShardMap map;
    private final Map<String, Verdict> verdicts = new ConcurrentHashMap<>();
    private final Map<Long, List<Trigger>> triggers;

    /** The triggers that the driver fires, and why. */
    private final Map<Trigger, String> reasons = new HashMap<>();

    /** The relations a write to which may fire one of those. */
    private final Set<Long> firing = new HashSet<>();

    private CodePlacement(ShardMap map) {
        this.map = map;
        this.triggers = map.triggers().stream().collect(Collectors.groupingBy(Trigger::relation));
        // Code on a node cannot write a table whose triggers need the driver, so each round may add to the last.
        for (int before = -1; before < reasons.size(); spreadFiring()) {
            before = reasons.size();
            for (Trigger trigger : map.triggers()) {
                if (!reasons.containsKey(trigger)) {
                    obstacle(trigger)
                            .or(() -> orderObstacle(trigger))
                            .ifPresent(reason -> reasons.put(trigger, reason));
                }
            }
        }
    }

    public static CodePlacement of(ShardMap map) {
        return map.derived(CodePlacement.class, CodePlacement::new);
    }

    /** Whether home cannot run code with this reach by itself, or might not be able to. */
    public static boolean leavesHome(Reach reach) {
        return usesShardedRows(reach) || reach.dynamic();
    }

    public static boolean usesShardedRows(Reach reach) {
        return !reach.sharded().isEmpty() || reach.has(Reach.Trait.SHARDED_TRIGGERS);
    }

    /** Whether the driver must make a call of it, unless the planner finds a node for the call. */
    public static boolean concernsDriver(Routine routine) {
        return !routine.builtIn() && !routine.aggregate() && leavesHome(routine.reach());
    }

    /** A temporary table could hide one that the proof took it to use. */
    public Optional<KeyArgument> keyOf(Routine routine, NameScope scope) {
        return routine.reach().sharded().isEmpty()
                        || !Collections.disjoint(routine.reach().sharded(), scope.temporary())
                ? Optional.empty()
                : Optional.ofNullable(verdict(routine).key);
    }

    /** Why it has no {@link #keyOf key}, in words that go on from "it". */
    public String whyNotKeyed(Routine routine) {
        return verdict(routine).obstacle;
    }

    private Verdict verdict(Routine routine) {
        return verdicts.computeIfAbsent(routine.name(), name -> {
            Optional<String> first = Optional.empty();
            for (RoutineBody.Argument argument : routine.bodies().get(0).arguments()) {
                if (argument.kind() != null && argument.number() > 0) {
                    Optional<String> obstacle =
                            KeyedRoutines.obstacle(map, routine, argument.position(), argument.kind(), this::mayFire);
                    if (obstacle.isEmpty()) {
                        return new Verdict(
                                new KeyArgument(argument.position(), argument.kind()),
                                "names a table that a temporary one hides");
                    }
                    first = first.or(() -> obstacle);
                }
            }
            return new Verdict(null, first.orElse("has no argument that could be a shard key"));
        });
    }

    /** All triggers of a relation, in the order in which they fire. */
    public List<Trigger> triggersOf(Relation relation) {
        return triggers.getOrDefault(relation.oid(), List.of());
    }

    /** Those that the driver fires. */
    public List<Trigger> driverTriggersOf(Relation relation) {
        return triggersOf(relation).stream().filter(reasons::containsKey).toList();
    }

    /** Why the driver fires it, in words that go on from "it"; empty if the server that has the row does. */
    public Optional<String> whyDriverFires(Trigger trigger) {
        return Optional.ofNullable(reasons.get(trigger));
    }

    /** Whether a write to this table or view may fire a trigger that only the driver can. */
    public boolean mayFire(Relation relation) {
        return firing.contains(relation.oid());
    }

    public Reach reachOf(Trigger trigger) {
        return Stream.concat(
                        Stream.of(trigger.function()),
                        trigger.conditionCalls().stream().filter(name -> !name.equals(SettingUses.READER)))
                .flatMap(name -> map.routine(name).stream())
                .map(Routine::reach)
                .reduce(Reach.NOTHING, Reach::plus);
    }

    /** Empty for one of PostgreSQL's own functions. */
    public Optional<RoutineBody> bodyOf(Trigger trigger) {
        return map.routine(trigger.function()).stream()
                .flatMap(routine -> routine.bodies().stream())
                .filter(body -> body.oid() == trigger.functionOid())
                .findFirst();
    }

    public boolean driverCanRun(Trigger trigger) {
        return bodyOf(trigger).filter(body -> Program.canParse(body.language())).isPresent();
    }

    /** Whether it runs a default that reads {@code statement_timestamp()}, which the driver can give the shared time and home cannot. */
    public boolean needsDriversTime(Trigger trigger) {
        return map.code().inheritsFromDefaults(trigger.function(), Reach.Trait.STATEMENT_CLOCK)
                && driverCanRun(trigger);
    }

    /** Whether a sharded table's name is a word of this text, as it might be in dynamic SQL. */
    public boolean mentionsShardedTable(String text) {
        return Stream.of(text.toLowerCase(Locale.ROOT).split("[^\\p{L}\\d_$]+"), text.split("[\"']"))
                .flatMap(Stream::of)
                .flatMap(word -> map.named(word).stream())
                .anyMatch(relation -> relation.placement() == Relation.Placement.SHARDED);
    }

    /** The proof for a rule's actions. Nodes apply the rules of a sharded table or view. */
    public Optional<String> obstacle(Relation relation, String actions) throws SQLException {
        Reach reach = map.code().reachOf(Uses.of(actions));
        return KeyedRoutines.obstacle(
                map,
                reach,
                Program.parse("sql", actions),
                relation,
                WriteTargets.keyOf(relation, map).orElse(null),
                this::mayFire);
    }

    private Optional<String> obstacle(Trigger trigger) {
        Relation table = map.relation(trigger.relation()).orElseThrow();
        Reach reach = reachOf(trigger);
        Optional<RoutineBody> body = bodyOf(trigger).filter(found -> Program.canParse(found.language()));
        if (table.placement() != Relation.Placement.SHARDED) {
            if (reach.has(Reach.Trait.DDL)
                    && (table.placement() == Relation.Placement.REFERENCE
                            || (body.isPresent() && trigger.definer() == null))) {
                return Optional.of("runs DDL");
            }
            String strings =
                    bodyOf(trigger).map(RoutineBody::text).orElse("") + " " + String.join(" ", trigger.arguments());
            return usesShardedRows(reach) || (reach.dynamic() && mentionsShardedTable(strings))
                    ? Optional.of("uses a sharded table")
                    : Optional.empty();
        }
        if (!trigger.isForEachRow() || trigger.hasTransitionTables()) {
            return Optional.of("concerns the whole statement");
        }
        try {
            Program code = body.isEmpty()
                    ? null
                    : Program.parse(body.get().language(), body.get().text());
            if (code != null
                    && trigger.timing() == Trigger.Timing.BEFORE
                    && !code.returned().stream().allMatch(CodePlacement::isOwnRow)) {
                return Optional.of("may return a row with another shard key");
            }
            if (trigger.conditionCalls().stream()
                    .flatMap(name -> map.routine(name).stream())
                    .anyMatch(routine -> !routine.reach().sharded().isEmpty())) {
                return Optional.of("has a condition that uses a sharded table");
            }
            Optional<Relation.Key> key = WriteTargets.keyOf(table, map);
            return table.view() != null
                            && (key.isEmpty() || !table.view().onNodes() || !WriteTargets.isSelfContained(table, map))
                    ? Optional.of("is on a view whose rows belong to no one node")
                    : KeyedRoutines.obstacle(map, reach, code, table, key.orElse(null), this::mayFire);
        } catch (SQLException e) {
            return Optional.of("has a statement that Shardfold cannot follow");
        }
    }

    /** Whether an expression can only give NEW, OLD or NULL, whatever its conditions are. */
    private static boolean isOwnRow(String expression) {
        for (TokenCursor in = Source.canonical(expression).cursor(); !in.atEnd(); ) {
            if (in.acceptAny("case", "when")) {
                in.skipTo("then");
            } else if (!in.acceptAny("new", "old", "null", "coalesce", "then", "else", "end", "(", ",", ")")) {
                return false;
            }
        }
        return true;
    }

    /**
     * The driver fires its BEFORE triggers ahead of the server's, and its AFTER triggers behind them. So it takes over one
     * that would otherwise be out of its turn, where that could be noticed.
     */
    private Optional<String> orderObstacle(Trigger trigger) {
        Relation table = map.relation(trigger.relation()).orElseThrow();
        return driverTriggersOf(table).stream()
                .filter(other -> ((other.operations() & trigger.operations()) != 0 && wouldOvertake(other, trigger))
                        || meetInUpsert(other, trigger))
                .findFirst()
                .map(other -> "must keep its turn beside trigger " + other.name());
    }

    /** The driver makes the UPDATE of an upsert, for which it must know the row that the INSERT has proposed. */
    private boolean meetInUpsert(Trigger fired, Trigger other) {
        return comesBeforeRow(fired, Trigger.Operation.UPDATE)
                && comesBeforeRow(other, Trigger.Operation.INSERT)
                && driverCanRun(other);
    }

    public static boolean comesBeforeRow(Trigger trigger, Trigger.Operation operation) {
        return trigger.isForEachRow() && trigger.timing() == Trigger.Timing.BEFORE && trigger.firesOn(operation);
    }

    private boolean wouldOvertake(Trigger fired, Trigger other) {
        boolean rowByRow = fired.isForEachRow() && fired.timing() != Trigger.Timing.AFTER;
        boolean alike = fired.timing() == other.timing() && fired.isForEachRow() == other.isForEachRow();
        List<Trigger> order = Objects.requireNonNull(triggers.get(fired.relation()));
        if (other.timing() != Trigger.Timing.AFTER && alike) {
            return other.timing() == Trigger.Timing.INSTEAD_OF || order.indexOf(other) < order.indexOf(fired);
        }
        if (rowByRow && !other.columns().isEmpty() && driverCanRun(other)) {
            // The server would take the columns that the driver's trigger sets for the statement's own.
            return true;
        }
        if (!other.isForEachRow()) {
            // Rows that are written one at a time would each count as a statement.
            return rowByRow || (other.timing() == Trigger.Timing.AFTER && fired.timing() == Trigger.Timing.AFTER);
        }
        Reach reach = reachOf(other);
        Reach firedReach = reachOf(fired);
        boolean mayShare = !Collections.disjoint(reach.sharded(), firedReach.sharded())
                || (reach.home() && firedReach.home())
                || (reach.leavesNode() && firedReach.dynamic());
        return other.timing() == Trigger.Timing.AFTER
                && driverCanRun(other)
                && (alike
                        ? mayShare
                        : rowByRow
                                && reach.sharded()
                                        .contains(map.relation(other.relation())
                                                .orElseThrow()
                                                .name()));
    }

    /** A write reaches the partitions of a table, the tables that it cascades to, and those under a view. */
    private void spreadFiring() {
        reasons.keySet().forEach(trigger -> firing.add(trigger.relation()));
        for (int before = 0; before < firing.size(); ) {
            before = firing.size();
            Set<Long> roots = firing.stream()
                    .flatMap(oid -> map.relation(oid).stream())
                    .map(Relation::root)
                    .collect(Collectors.toSet());
            for (Relation relation : map.relations()) {
                Relation.View view = relation.view();
                if (roots.contains(relation.root())
                        || (view != null && map.namedBy(Uses.of(view.sql())).anyMatch(this::mayFire))) {
                    firing.add(relation.oid());
                    relation.foreignKeys().stream()
                            .filter(ForeignKey::cascades)
                            .forEach(key -> firing.add(key.parent()));
                }
            }
        }
    }
}
