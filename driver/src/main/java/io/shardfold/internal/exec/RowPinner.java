package io.shardfold.internal.exec;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.Targets;
import io.shardfold.internal.plan.Targets.Rights;
import io.shardfold.internal.plan.Targets.Target;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Keeps one step to the rows that its {@link WriteSnapshot} shows. Left alone, it would see commits that the statement's
 * other steps did not, or on some nodes only, and could miss a row that is moving between nodes.
 *
 * <p>It notes the rows with a query, and then locks them. If none has changed between the two, they are what one server
 * would have seen. Otherwise the statement starts over, and keeps its locks. Rows that cannot be locked ahead are noted by
 * their keys, and the step itself checks that they are still there.
 *
 * <p>What else the step reads cannot be locked. It notes a digest of that, which the step checks too.
 */
final class RowPinner {
    /** The error of a step that finds something no longer as it was noted. */
    static final String CHANGED = "SF001";

    private static final String RIGHTS = """
            SELECT CASE WHEN NOT bool_and(has_table_privilege(relation, 'SELECT')) THEN 'SOME_COLUMNS'
                WHEN bool_and(has_any_column_privilege(relation, 'UPDATE')) THEN 'LOCK' ELSE 'READ' END
            FROM unnest(?::bigint[]::oid[]) relation""";

    private final Execution execution;
    private final Queries queries;
    private final StatementContext context;
    private final List<Node> servers;
    private final List<Plan.Split> splits;
    private final Request step;

    RowPinner(Execution execution, Queries queries, List<Node> servers, List<Plan.Split> splits, Request step) {
        this.execution = execution;
        this.queries = queries;
        this.context = queries.context();
        this.servers = servers;
        this.splits = splits;
        this.step = step.with(ResultOptions.asText(0));
    }

    /** The targets whose rows may move. */
    static List<Target> moving(StatementContext context, List<Target> targets) throws SQLException {
        List<Target> moving = new ArrayList<>();
        for (Target target : targets) {
            for (Relation table : target.tables()) {
                if (context.movingRows().mustFollow(table)) {
                    moving.add(target);
                    break;
                }
            }
        }
        return moving;
    }

    /** Whether what {@link #pin} gave can fail with {@link #CHANGED}. */
    static boolean mayReportChanges(Source kept) {
        return kept.tokens().stream().anyMatch(token -> token.is("require_rows") || token.is("require_inputs"));
    }

    /** Gives what to send in place of the step, whose targets these are for a role that may lock them. */
    Source pin(Targets lockable, WriteSnapshot snapshot) throws SQLException {
        Rights rights = rightsOn(lockable.all());
        Targets targets = rights == Rights.LOCK ? lockable : queries.plans.targets(step, rights);
        List<Target> moving = servers.size() > 1 ? moving(context, targets.all()) : List.of();
        if (moving.stream().anyMatch(target -> target.locks() == null)) {
            lockTables(moving);
            if (!context.readsInSnapshots()) {
                return step.source();
            }
            // Until then a row could still leave a node on which the snapshot has it.
            snapshot.startOverOnceFor(moving);
        }
        note(targets);
        List<String> missed = lock(targets.all(), target -> target.exact() || moving.contains(target));
        if (missed.isEmpty()) {
            return targets.keptToNoted();
        }
        // A row that is missed twice has not changed. A policy may let the role only read it.
        if (snapshot.keepsLocks() || !moving.isEmpty()) {
            snapshot.startOverOnceFor(missed);
        }
        lockTables(moving);
        Targets byKey = queries.plans.targets(step, Rights.READ);
        note(byKey);
        return byKey.keptToNoted();
    }

    private Rights rightsOn(List<Target> targets) throws SQLException {
        List<Relation> named =
                targets.stream().flatMap(target -> target.named().stream()).toList();
        return named.isEmpty()
                ? Rights.LOCK
                : context.standIn().ask(server -> {
                    long[] oids = new long[named.size()];
                    for (int i = 0; i < oids.length; i++) {
                        oids[i] = context.standIn().oidOn(server, named.get(i));
                    }
                    return Rights.valueOf(Rows.text(server, RIGHTS, oids));
                });
    }

    private void note(Targets targets) throws SQLException {
        List<String> notes = new ArrayList<>();
        for (int i = 0; i < targets.all().size(); i++) {
            String query = targets.all().get(i).query();
            if (query != null) {
                notes.add("shardfold.note_rows(%d, ARRAY(%s))".formatted(i, query));
            }
        }
        if (targets.inputs() != null) {
            notes.add("shardfold.note_inputs((" + targets.inputs() + "))");
        }
        if (!notes.isEmpty()) {
            execution
                    .run(onServers("SELECT WHERE NOT (" + String.join(" AND ", notes) + ")", false), step)
                    .close();
        }
    }

    /** Gives one noted row that was not locked, from each server and target that has any. */
    private List<String> lock(List<Target> targets, Predicate<Target> wanted) throws SQLException {
        String lock = IntStream.range(0, targets.size())
                .filter(i -> targets.get(i).locks() != null && wanted.test(targets.get(i)))
                .mapToObj(i ->
                        """
                        SELECT pg_catalog.min(number)
                        FROM (SELECT shardfold.noted_rows(%d) EXCEPT ALL SELECT * FROM (%s) locked) missed (number)
                        HAVING pg_catalog.count(*) > 0""".formatted(i, targets.get(i).query() + targets.get(i).locks()))
                .collect(Collectors.joining(" UNION ALL "));
        if (lock.isEmpty()) {
            return List.of();
        }
        Result missed = onServers(lock, true) instanceof Plan.Fanout fanout
                ? Result.concat(execution
                        .lockOrder(fanout, servers, step.with(fanout.sql()), queries.execute)
                        .run())
                : queries.send(context.use(Node.HOME, Access.WRITE), step.with(Source.canonical(lock)));
        return TextRows.readAll(missed, context).stream()
                .map(row -> Objects.requireNonNull(row[0]))
                .toList();
    }

    private Plan onServers(String sql, boolean locks) {
        Route route = new Route(servers.stream().<Route.Key>map(Route.At::new).toList());
        return servers.get(0).isHome()
                ? new Plan.Home(Source.canonical(sql))
                : new Plan.Fanout(route, Source.canonical(sql), locks, true, false, splits, List.of(), null);
    }

    /** Keeps all movers out. The nodes are taken in one order, so that two such statements do not deadlock. */
    private void lockTables(List<Target> moving) throws SQLException {
        for (Target target : moving) {
            String names = SqlText.list(target.named(), Relation::sqlName);
            for (Node node : servers) {
                try {
                    Rows.run(context.use(node, Access.WRITE), "LOCK " + names + " IN EXCLUSIVE MODE");
                } catch (SQLException e) {
                    throw Failures.is(e, "42501")
                            ? Errors.server(
                                    "42501",
                                    "permission denied to lock the rows of %s, which may be moving between nodes"
                                            .formatted(names),
                                    "Name the shard key in the statement, or grant the role SELECT and UPDATE on the whole table.")
                            : e;
                }
            }
        }
    }
}
