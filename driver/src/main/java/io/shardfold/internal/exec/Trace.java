package io.shardfold.internal.exec;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What each step of a plan did on each server, for EXPLAIN ANALYZE. */
final class Trace {
    /** The rows and the bytes of their text are -1 if they were not counted. */
    record Visit(Node server, long rows, long bytes, long nanos) {}

    /** A plan that ran in place of another, with a line that says why, if one is needed. */
    record Replacement(Plan plan, @Nullable String why) {}

    record Size(long rows, long bytes) {}

    private final IdentityHashMap<Plan, List<Visit>> visits = new IdentityHashMap<>();
    private final IdentityHashMap<Plan, Replacement> replacements = new IdentityHashMap<>();

    private final IdentityHashMap<Result, Long> bytes = new IdentityHashMap<>();
    private final IdentityHashMap<Plan.Stage, Size> stages = new IdentityHashMap<>();
    private final Set<Plan> leftToNext = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Runs a step. One that reads its own rows reports them as its count. */
    Result time(Plan plan, Node server, Connection connection, Request request, ServerCall step) throws SQLException {
        long start = System.nanoTime();
        Result result = step.run(server, connection, request);
        long nanos = System.nanoTime() - start;
        synchronized (this) {
            Visit visit =
                    new Visit(server, result.count(), Objects.requireNonNullElse(bytes.remove(result), -1L), nanos);
            visits.computeIfAbsent(plan, unused -> new ArrayList<>()).add(visit);
        }
        return result;
    }

    /** For a step that has read its own rows, and is about to report this count of them. */
    synchronized Result withBytes(Result count, long size) {
        bytes.put(count, size);
        return count;
    }

    void staged(Plan.Stage stage, long rows, long size) {
        stages.put(stage, new Size(rows, size));
    }

    Optional<Size> sizeOf(Plan.Stage stage) {
        return Optional.ofNullable(stages.get(stage));
    }

    /** Notes a step that did not run by itself, since the next one took it in as a subquery. */
    void leftToNextStep(Plan step) {
        leftToNext.add(step);
    }

    boolean wasLeftToNextStep(Plan step) {
        return leftToNext.contains(step);
    }

    synchronized List<Visit> visits(Plan plan) {
        return visits.getOrDefault(plan, List.of()).stream()
                .sorted(Comparator.comparingInt(visit -> visit.server.id()))
                .toList();
    }

    void ran(Plan plan, Plan inPlaceOf, @Nullable String why) {
        replacements.put(inPlaceOf, new Replacement(plan, why));
    }

    /** The plan that ran in place of a routed step whose keys were on several nodes, or of what came after a stage. */
    Optional<Replacement> replacement(Plan planned) {
        return Optional.ofNullable(replacements.get(planned));
    }
}
