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
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a write change the rows that one snapshot of the cluster shows, where it cannot simply start on all its servers at
 * one moment: it comes after stages, must wait for a row, or may meet a row that is moving between nodes. Left alone, it
 * would see commits that its stages did not, or on some nodes only.
 *
 * <p>Each round notes the rows with a query, and then locks them. If none has changed between the two, they are what one
 * server would have seen, and the write is kept to them. Otherwise the statement starts over, and keeps its locks.
 *
 * <p>What else the write reads cannot be locked. The round notes a digest of it, which the write then checks.
 */
final class RowPinner {
    /** The error of a write whose inputs are no longer as they were noted. */
    static final String INPUTS_CHANGED = "SF001";

    private static final int MOST_ROUNDS = 1_000;

    private static final String MAY_LOCK_ROWS = """
            SELECT bool_and(has_table_privilege(relation, 'SELECT') AND has_any_column_privilege(relation, 'UPDATE'))
            FROM unnest(?::bigint[]::oid[]) relation""";

    private final Queries queries;
    private final StatementContext context;

    private int rounds;
    private boolean checksInputs;
    private List<String> missedLast = List.of();

    RowPinner(Queries queries) {
        this.queries = queries;
        this.context = queries.context();
    }

    /** The targets whose rows may move. */
    static List<Plan.Target> moving(StatementContext context, List<Plan.Target> targets) throws SQLException {
        List<Plan.Target> moving = new ArrayList<>();
        for (Plan.Target target : targets) {
            for (Relation table : target.tables()) {
                if (context.movingRows().mustFollow(table)) {
                    moving.add(target);
                    break;
                }
            }
        }
        return moving;
    }

    /**
     * Runs one round, in the write's transaction and in the snapshots that the execution has open.
     *
     * @return what to send in place of the write; empty if another round is needed
     */
    Optional<Source> round(Execution execution, List<Node> servers, List<Plan.Split> splits, Request given)
            throws SQLException {
        Request write = given.with(ResultOptions.asText(0));
        Plan.Targets targets = queries.plans.targets(write);
        List<Plan.Target> moving = servers.size() > 1 ? moving(context, targets.all()) : List.of();
        boolean pins = !moving.isEmpty() || (targets.areExact() && context.readsInSnapshots());
        if (!pins && (targets.inputs() == null || !context.readsInSnapshots() || hasExactOne(targets))) {
            return Optional.of(write.source());
        }
        if (!pins || canLock(targets.all())) {
            List<Plan.Target> pinned = pins ? targets.all() : List.of();
            execution
                    .run(on(servers, splits, noting(pinned, targets.inputs()), false), write)
                    .close();
            List<String> missed = pins ? lock(execution, servers, splits, pinned, write) : List.of();
            if (missed.isEmpty()) {
                checksInputs = targets.inputs() != null;
                return Optional.of(targets.keptToNoted());
            }
            // A row that is missed twice has not changed. A policy may let the role only read it.
            if (Collections.disjoint(missed, missedLast)) {
                missedLast = missed;
                if (++rounds == MOST_ROUNDS) {
                    throw Failures.retryTransaction(
                            "the rows that the statement must lock keep changing or moving between nodes");
                }
                return Optional.empty();
            }
        }
        for (Plan.Target target : moving) {
            lockTables(servers, target);
        }
        return Optional.of(write.source());
    }

    private static boolean hasExactOne(Plan.Targets targets) {
        return targets.all().stream().anyMatch(Plan.Target::exact);
    }

    /** Whether the write that the last round gave can fail with {@link #INPUTS_CHANGED}. */
    boolean checksInputs() {
        return checksInputs;
    }

    private static String noting(List<Plan.Target> targets, @Nullable String inputs) {
        StringJoiner notes = new StringJoiner(" AND ", "SELECT WHERE NOT (", ")");
        for (int i = 0; i < targets.size(); i++) {
            notes.add("shardfold.note_rows(%d, ARRAY(%s))"
                    .formatted(i, targets.get(i).query()));
        }
        if (inputs != null) {
            notes.add("shardfold.note_inputs((" + inputs + "))");
        }
        return notes.toString();
    }

    private boolean canLock(List<Plan.Target> targets) throws SQLException {
        return rounds > 0
                || (targets.stream().allMatch(target -> target.query() != null)
                        && context.standIn().ask(server -> mayLockRows(server, targets)));
    }

    private boolean mayLockRows(Connection server, List<Plan.Target> targets) throws SQLException {
        List<Relation> named =
                targets.stream().flatMap(target -> target.named().stream()).toList();
        long[] oids = new long[named.size()];
        for (int i = 0; i < oids.length; i++) {
            oids[i] = context.standIn().oidOn(server, named.get(i));
        }
        return Rows.test(server, MAY_LOCK_ROWS, oids);
    }

    /** Gives one noted row that was not locked, from each server and target that has any. */
    private List<String> lock(
            Execution execution,
            List<Node> servers,
            List<Plan.Split> splits,
            List<Plan.Target> targets,
            Request request)
            throws SQLException {
        String lock = IntStream.range(0, targets.size())
                .mapToObj(i ->
                        """
                SELECT pg_catalog.min(number)
                FROM (SELECT shardfold.noted_rows(%d) EXCEPT ALL SELECT * FROM (%s) locked) missed (number)
                HAVING pg_catalog.count(*) > 0""".formatted(i, targets.get(i).query() + targets.get(i).locks()))
                .collect(Collectors.joining(" UNION ALL "));
        Plan step = on(servers, splits, lock, true);
        Result missed = step instanceof Plan.Fanout fanout
                ? Result.concat(execution
                        .lockOrder(fanout, servers, request.with(fanout.sql()), queries.execute)
                        .run())
                : queries.send(context.use(Node.HOME, Access.WRITE), request.with(Source.canonical(lock)));
        return TextRows.readAll(missed, context).stream()
                .map(row -> Objects.requireNonNull(row[0]))
                .toList();
    }

    private static Plan on(List<Node> servers, List<Plan.Split> splits, String sql, boolean locks) {
        Route route = new Route(servers.stream().<Route.Key>map(Route.At::new).toList());
        return servers.get(0).isHome()
                ? new Plan.Home(Source.canonical(sql))
                : new Plan.Fanout(route, Source.canonical(sql), locks, true, false, splits, List.of(), null);
    }

    /** Keeps all movers out. The nodes are taken in one order, so that two such statements do not deadlock. */
    private void lockTables(List<Node> nodes, Plan.Target target) throws SQLException {
        String names = target.named().stream().map(Relation::sqlName).collect(Collectors.joining(", "));
        for (Node node : nodes) {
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
