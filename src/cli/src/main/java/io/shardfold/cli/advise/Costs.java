package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Link;
import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.trigger.TriggerRunner;
import io.shardfold.internal.sql.plpgsql.Program;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Says what each foreign key, unique key, trigger, routine and policy will cost under a layout. */
final class Costs {
    /** The kind is such as "trigger". */
    record Cost(String kind, String name, String cost) {}

    private record NamedRoutine(long oid, String signature, String name, boolean procedure) {}

    private record Policy(long table, String name) {}

    private static final String POLICIES = """
            SELECT polrelid::int8, format('%I on %s', polname, polrelid::regclass)
            FROM pg_policy JOIN pg_class c ON c.oid = polrelid AND c.relrowsecurity ORDER BY 2""";

    private final TableLayout layout;
    private final ShardMap map;
    private final CodePlacement placement;

    private Costs(Rehearsal.Result result) {
        this.layout = result.layout();
        this.map = result.map();
        this.placement = CodePlacement.of(map);
    }

    static List<Cost> of(Connection home, Schema schema, Census census, Rehearsal.Result result) throws SQLException {
        Costs costs = new Costs(result);
        List<Cost> all = new ArrayList<>();
        for (Link link : schema.links()) {
            all.add(new Cost(
                    "foreign key",
                    "%s from %s to %s".formatted(link.name(), link.holder(), link.parent()),
                    costs.ofForeignKey(link, costs.layout.count(link, census))));
        }
        for (Schema.Index index : costs.layout.claims(schema)) {
            all.add(new Cost(
                    "unique key",
                    index.name() + " on " + index.table(),
                    "omits the shard key, so an insert also writes a claim on a second node"));
        }
        for (Trigger trigger : costs.map.triggers()) {
            if (!trigger.inherited()) {
                Relation table = costs.map.relation(trigger.relation()).orElseThrow();
                all.add(new Cost("trigger", trigger.name() + " on " + table.name(), costs.ofTrigger(trigger, table)));
            }
        }
        for (NamedRoutine routine : Rows.records(home, Schema.sql("routines"), NamedRoutine.class)) {
            all.add(new Cost(
                    routine.procedure() ? "procedure" : "function", routine.signature(), costs.ofRoutine(routine)));
        }
        for (Policy policy : Rows.records(home, POLICIES, Policy.class)) {
            all.add(new Cost("policy", policy.name(), costs.ofPolicy(policy)));
        }
        return all;
    }

    private String ofForeignKey(Link link, Census.Count count) {
        ForeignKey key = map.relations().stream()
                .flatMap(table -> table.foreignKeys().stream())
                .filter(each -> each.definition().oid() == link.oid())
                .findFirst()
                .orElseThrow();
        if (key.widened()) {
            return "free. It gains the shard key, and a later row whose parent has another needs shardfold_allow_crossing(%s, %s)"
                    .formatted(Quote.literal(link.holder()), Quote.literal(link.name()));
        }
        if (!key.crosses()) {
            return "free, since a row and its parent are on one server";
        }
        String cost =
                "crosses servers. A write whose parent is elsewhere takes two more round trips, and commits on both";
        if (!layout.keys().containsKey(link.child()) || !layout.keys().containsKey(link.parent())) {
            return cost + ". One of the tables is not sharded";
        }
        return count.rows() == 0
                ? cost
                : String.format(
                        Locale.ROOT,
                        "%s. The parent has another shard key in %,d of %s",
                        cost,
                        count.apart(),
                        Amounts.count(count.rows(), "row"));
    }

    private String ofTrigger(Trigger trigger, Relation table) {
        boolean sharded = table.placement() == Relation.Placement.SHARDED;
        Optional<String> reason = placement.whyDriverFires(trigger);
        if (reason.isEmpty()) {
            return sharded ? "free, since it runs on the row's node" : "free, since it runs on home";
        }
        if (sharded && TriggerRunner.fitsHome(placement, trigger)) {
            return "runs on home, since it %s. The rows pass through the driver".formatted(reason.get());
        }
        return inDriver(reason.get(), trigger.definer() != null)
                + (trigger.isForEachRow() ? ". That is for every row" : "");
    }

    private String ofRoutine(NamedRoutine named) {
        Routine routine = map.routine(named.name()).orElse(null);
        if (routine == null || !CodePlacement.concernsDriver(routine)) {
            return "free, since it uses no sharded table";
        }
        Optional<CodePlacement.KeyArgument> key = placement.keyOf(routine, NameScope.QUALIFIED);
        if (key.isPresent()) {
            return "free, since it runs on the node of argument " + (key.get().position() + 1);
        }
        RoutineBody body = routine.bodies().stream()
                .filter(each -> each.oid() == named.oid())
                .findFirst()
                .orElseThrow();
        return Program.canParse(body.language())
                ? inDriver(placement.whyNotKeyed(routine), body.definer())
                : "runs on home, and FAILS if it uses a sharded table, since the driver cannot run " + body.language();
    }

    private static String inDriver(String reason, boolean definer) {
        return "runs in the driver, since it %s. Each statement in it takes a round trip".formatted(reason)
                + (definer ? ", and it FAILS for a login that is no member of its owner" : "");
    }

    private String ofPolicy(Policy policy) {
        return map.relation(policy.table()).orElseThrow().placement() == Relation.Placement.LOCAL
                ? "free, since home applies it"
                : "free, since the row's server has all that it reads";
    }
}
