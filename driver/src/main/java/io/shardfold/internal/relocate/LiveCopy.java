package io.shardfold.internal.relocate;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.RawRows;
import io.shardfold.internal.move.RowPipe;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Copies tables that clients are writing, and keeps the copies close behind. It works in the session's transaction. */
final class LiveCopy {
    /** So few changes take no noticeable time. */
    private static final int FEW_CHANGES = 500;

    private static final int MOST_ROUNDS = 20;
    private static final int MOST_CONFLICTS = 5;

    private interface Snapshot {
        String of(ChangeLog source) throws SQLException;
    }

    private final StatementContext context;
    private final List<MovableTable> tables;
    private final List<ChangeLog> sources;
    private final Destination destination;
    private final List<Connection> targets = new ArrayList<>();
    private final List<MovableTable> copies;
    private final String inbox;
    private Map<Node, Replay> replays = Map.of();

    /** For each source, the snapshot whose rows the copies have. */
    private List<String> reached = List.of();

    LiveCopy(StatementContext context, List<MovableTable> tables, List<ChangeLog> sources, Destination destination)
            throws SQLException {
        this.context = context;
        this.tables = tables;
        this.sources = sources;
        this.destination = destination;
        this.copies =
                tables.stream().map(table -> table.renamed(destination::nameOf)).toList();
        this.inbox = copies.get(0).schema() + ".shardfold_changes";
        for (Node server : destination.servers()) {
            targets.add(context.use(server, Access.WRITE));
        }
    }

    /** Copies the rows as they are now. */
    void load(RowPipe.Meter meter) throws SQLException {
        destination.open();
        reached = atOneMoment(ChangeLog::freeze);
        SqlAction all = () -> {
            for (int i = 0; i < tables.size(); i++) {
                load(tables.get(i), copies.get(i), meter);
            }
        };
        SqlAction.withCleanup(() -> RawRows.onAll(targets, RawRows::loading, copies, all), () -> {
            for (ChangeLog source : sources) {
                source.endTransaction();
            }
        });
    }

    /** All sources go into one COPY, since a row may refer to another of its table on any of them. */
    private void load(MovableTable table, MovableTable copy, RowPipe.Meter meter) throws SQLException {
        try (RowPipe pipe = new RowPipe(copy.name(), copy.columns(), targets, meter)) {
            for (ChangeLog source : sources) {
                SqlAction send = () -> destination.load(pipe, source.connection(), table);
                RawRows.reading(source.connection(), List.of(table), send.asWork());
            }
            pipe.finish();
        }
    }

    void complete() throws SQLException {
        requireCompleteLogs();
        replays = destination.complete(inbox);
    }

    /**
     * Applies rounds of changes until few are left, or they come as fast as they go. A round can break a key that spans
     * servers, by seeing a change on one and not the earlier one on another. It is then undone, and a later one sees both.
     */
    void catchUp() throws SQLException {
        long last = Long.MAX_VALUE;
        int conflicts = 0;
        for (int round = 0; round < MOST_ROUNDS; round++) {
            List<String> now = atOneMoment(ChangeLog::snapshot);
            try {
                long changes = context.subtransactions().undoable(() -> replay(now));
                reached = now;
                if (changes <= FEW_CHANGES || changes >= last) {
                    return;
                }
                last = changes;
            } catch (SQLException e) {
                if (!Failures.is(e, "23") || ++conflicts == MOST_CONFLICTS) {
                    throw e;
                }
            }
        }
    }

    /** Applies the last changes. The caller has locked the tables, and may undo this. */
    void finish() throws SQLException {
        replay(snapshots(ChangeLog::snapshot));
    }

    void requireCompleteLogs() throws SQLException {
        for (ChangeLog source : sources) {
            source.requireComplete();
        }
    }

    private long replay(List<String> until) throws SQLException {
        requireCompleteLogs();
        onEach(Replay::openInbox);
        long changes = 0;
        try (RowPipe pipe = new RowPipe(inbox, Replay.COLUMNS, targets, rows -> context.checkNotInterrupted())) {
            for (int i = 0; i < sources.size(); i++) {
                changes += sources.get(i).send(tables, reached.get(i), until.get(i), pipe);
            }
            pipe.finish();
        }
        onEach(Replay::apply);
        Claims.settle(context);
        return changes;
    }

    private void onEach(Parallel.Action<Replay> action) throws SQLException {
        context.onEach(destination.servers(), Access.WRITE, (node, server) -> {
            action.run(Objects.requireNonNull(replays.get(node)));
            return node;
        });
    }

    /** Snapshots that show each commit across the sources wholly or not at all. */
    private List<String> atOneMoment(Snapshot snapshot) throws SQLException {
        return sources.size() == 1
                ? snapshots(snapshot)
                : context.maintenance().betweenCommits(() -> snapshots(snapshot));
    }

    private List<String> snapshots(Snapshot snapshot) throws SQLException {
        List<String> all = new ArrayList<>();
        for (ChangeLog source : sources) {
            all.add(snapshot.of(source));
        }
        return all;
    }
}
