package io.shardfold.internal.exec;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Finds the steps of a plan that read tables and change nothing, and gives for each the servers that it may run on. */
record ReadingSteps(Queries queries, Request request) implements Plan.Visitor<List<List<Node>>> {
    @Override
    public List<List<Node>> home(Plan.Home plan) throws SQLException {
        return !plan.writes() && reads(plan.sql(), relation -> true) ? List.of(List.of(Node.HOME)) : List.of();
    }

    /** Whether a text names such a relation, or a function that may read any. */
    private boolean reads(Source sql, Predicate<Relation> wanted) throws SQLException {
        ShardMap map = queries.context().map();
        Uses uses = sql.uses();
        return uses.relations().stream()
                        .flatMap(name -> map.named(name.name()).stream())
                        .anyMatch(wanted)
                || uses.calls().stream()
                        .flatMap(call -> map.routine(call.function()).stream())
                        .anyMatch(routine -> routine.readsWithCaller()
                                || (!routine.builtIn() && routine.reach().leavesNode()));
    }

    /** For a query that is yet to be planned. Home has no rows of a sharded table. */
    private List<Node> serversOfAnyPlan(Source query) throws SQLException {
        List<Node> servers = new ArrayList<>(queries.context().map().nodesWithRows());
        if (reads(query, relation -> relation.key() == null)) {
            servers.add(Node.HOME);
        }
        return servers;
    }

    @Override
    public List<List<Node>> routed(Plan.Routed plan) throws SQLException {
        return plan.writes() ? List.of() : List.of(nodes(plan.route(), plan.sql()));
    }

    @Override
    public List<List<Node>> fanout(Plan.Fanout plan) throws SQLException {
        return plan.writes() ? List.of() : List.of(nodes(plan.route(), plan.sql()));
    }

    /** All servers on which the plan reads. */
    List<Node> servers(Plan plan) throws SQLException {
        return plan.accept(this).stream().flatMap(List::stream).distinct().toList();
    }

    /** The same for a plan that stages a write's inputs. Where that is left to other plans, they may be anywhere. */
    List<Node> serversOfInputs(Plan plan) throws SQLException {
        return plan.last() instanceof Plan.Step
                ? servers(plan)
                : queries.snapshots().allServers();
    }

    /** The servers on which a step may run. */
    List<Node> serversOf(Plan.Step step) throws SQLException {
        if (step instanceof Plan.Routed routed) {
            return nodes(routed.route(), step.sql());
        }
        return step instanceof Plan.Fanout fanout ? nodes(fanout.route(), step.sql()) : List.of(Node.HOME);
    }

    /** Where a stage or a claim will decide, it may be any node. */
    List<Node> nodes(Route route, Source sql) throws SQLException {
        boolean known = route.keys().stream()
                .allMatch(key -> key instanceof Route.At
                        || key instanceof Route.Setting
                        || (key instanceof Route.ShardKey shardKey
                                && !(shardKey.value() instanceof Route.Bound bound
                                        && bound.number() > request.parameters().size())));
        return queries.router.nodes(known ? route : Route.ALL, sql, request.parameters());
    }

    @Override
    public List<List<Node>> staged(Plan.Staged plan) throws SQLException {
        List<List<Node>> steps = new ArrayList<>(plan.rest().accept(this));
        for (Plan.Stage stage : plan.stages()) {
            steps.addAll(stage.plan().accept(this));
        }
        if (plan.fallback() != null) {
            steps.add(serversOfAnyPlan(plan.fallback().query()));
        }
        return steps;
    }

    @Override
    public List<List<Node>> noted(Plan.Noted plan) throws SQLException {
        return plan.plan().accept(this);
    }

    @Override
    public List<List<Node>> delegated(Plan.Delegated plan) {
        return List.of();
    }

    @Override
    public List<List<Node>> reroute(Plan.Reroute plan) {
        return List.of();
    }

    /** Each of its rounds must see what the others have committed meanwhile. */
    @Override
    public List<List<Node>> lockFirst(Plan.LockFirst plan) {
        return List.of();
    }
}
