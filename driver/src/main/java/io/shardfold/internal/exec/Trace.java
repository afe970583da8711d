package io.shardfold.internal.exec;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/** What each step of a plan did on each server, for EXPLAIN ANALYZE. */
final class Trace {
    record Visit(Node server, long rows, long nanos) {}

    private final IdentityHashMap<Plan, List<Visit>> visits = new IdentityHashMap<>();
    private final IdentityHashMap<Plan, Plan> replacements = new IdentityHashMap<>();

    /** Runs a step. One that reads its own rows reports them as its count. */
    Result time(Plan plan, Node server, Connection connection, Request request, ServerCall step) throws SQLException {
        long start = System.nanoTime();
        Result result = step.run(server, connection, request);
        Visit visit = new Visit(server, result.count(), System.nanoTime() - start);
        synchronized (this) {
            visits.computeIfAbsent(plan, unused -> new ArrayList<>()).add(visit);
        }
        return result;
    }

    synchronized List<Visit> visits(Plan plan) {
        return visits.getOrDefault(plan, List.of()).stream()
                .sorted(Comparator.comparingInt(visit -> visit.server.id()))
                .toList();
    }

    void ran(Plan plan, Plan inPlaceOf) {
        replacements.put(inPlaceOf, plan);
    }

    /** The plan that ran in place of a routed step whose keys were on several nodes. */
    Optional<Plan> replacement(Plan planned) {
        return Optional.ofNullable(replacements.get(planned));
    }
}
