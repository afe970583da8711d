package io.shardfold.internal.exec;

import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.planner.analysis.StatementParts;
import io.shardfold.internal.session.Snapshots;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The snapshots that all parts of one statement read in, while it has any, under READ COMMITTED. */
public final class SharedSnapshots {
    private final Queries queries;
    private final StatementContext context;
    private @Nullable Snapshots open;

    /** Set while those are the snapshots of a statement that writes. */
    private @Nullable WriteSnapshot write;

    SharedSnapshots(Queries queries, StatementContext context) {
        this.queries = queries;
        this.context = context;
    }

    /** Has this statement read in the snapshots in which another is reading. */
    public void join(SharedSnapshots other) {
        open = other.open;
        write = other.write;
    }

    /** Runs work whose queries, which must neither lock nor write, all see one state of the cluster. */
    public <T> T forReads(SqlWork<T> reads) throws SQLException {
        return write != null ? reads.run() : around(allServers(), reads);
    }

    /** Runs a write that is made of several statements so that they see one state of the cluster. It may be undone and run again. */
    public <T> T forWrite(SqlWork<T> statements) throws SQLException {
        return write != null || !context.readsInSnapshots()
                ? context.atomically(statements)
                : forWrite(allServers(), true, statements);
    }

    /** {@code undoes} is as for a {@link WriteSnapshot}. */
    <T> T forWrite(List<Node> servers, boolean undoes, SqlWork<T> steps) throws SQLException {
        WriteSnapshot snapshot = new WriteSnapshot(context, servers, undoes);
        write = snapshot;
        try {
            return context.atomically(() -> snapshot.run(needed -> around(needed, steps)));
        } finally {
            write = null;
        }
    }

    private <T> T around(List<Node> servers, SqlWork<T> work) throws SQLException {
        Snapshots outer = open;
        return context.inOneState(servers, Snapshots.Steps.ANY, opened -> {
            open = opened;
            try {
                return work.run();
            } finally {
                open = outer;
            }
        });
    }

    @Nullable
    Snapshots open() {
        return open;
    }

    @Nullable
    WriteSnapshot ofWrite() {
        return write;
    }

    public boolean areOfWrite() {
        return write != null;
    }

    /** A part of the statement as this server must get it. Any thread may ask. */
    Request forServer(Connection server, Request part) throws SQLException {
        return write == null || open == null ? part : write.readingThrough(open.pinOn(server), part);
    }

    List<Node> allServers() throws SQLException {
        return withHome(context.map().nodesWithRows());
    }

    /** The servers of a statement's {@link StatementParts}. None if it reads in one place at most. */
    public List<Node> serversOfParts(Request request) throws SQLException {
        StatementParts parts = queries.plans.parts(request).orElse(null);
        if (parts == null) {
            return List.of();
        }
        List<Node> nodes = new ReadingSteps(queries, request).nodes(parts.nodes(), request.source());
        return parts.home() ? withHome(nodes) : nodes;
    }

    private static List<Node> withHome(List<Node> nodes) {
        return Stream.concat(nodes.stream(), Stream.of(Node.HOME)).toList();
    }
}
