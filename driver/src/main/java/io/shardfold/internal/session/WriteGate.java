package io.shardfold.internal.session;

import io.shardfold.internal.cluster.snapshot.Gate;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.sql.Conditions;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;

/**
 * Lets a write on several nodes take its snapshots inside their {@link Gate}s, so that it sees no part of a commit. It
 * leaves from within its own SQL, before it does any work.
 *
 * <p>It enters under the savepoint of a {@link LockOrder}, where an error ends its limit on idle time and leaves the
 * server able to let go of the gate.
 */
public final class WriteGate {
    static final String LEAVE = "SELECT WHERE NOT shardfold.leave_gate_once()";

    private WriteGate() {}

    /** The write with a condition that PostgreSQL evaluates once, at the start. */
    public static Source leftBy(Source write) throws SQLException {
        Splice text = new Splice(write.canonical());
        if (write.kind() != Source.Kind.CALL) {
            Conditions.add(text, write.tree(), "(SELECT shardfold.leave_gate_once())");
        }
        return write.withText(text.text());
    }

    /** {@code savepoint} gives the commands that a node must run first. */
    static void enter(Session session, List<Link> nodes, Function<Link, List<String>> savepoint) throws SQLException {
        Gate.enterAsReader(
                nodes,
                waitMillis -> new Gate.Entrant() {
                    @Override
                    public boolean enter(Link link, boolean mayWait) throws SQLException {
                        return link.passes(
                                "%s; SELECT WHERE NOT CASE WHEN shardfold.enter_gate(%d) THEN shardfold.limit_stay() ELSE false END"
                                        .formatted(String.join(";", savepoint.apply(link)), mayWait ? waitMillis : 0));
                    }

                    @Override
                    public void leave(Link link) throws SQLException {
                        link.passes(LEAVE);
                    }
                },
                session.cluster.parallel(),
                session.activity);
    }

    /** For a node whose write has failed or will not be sent. */
    static void abandon(Link link) {
        try {
            link.execute(
                    link.attempt() == null ? Gate.CLEAR : "ROLLBACK TO %s; %s".formatted(link.attempt(), Gate.CLEAR));
        } catch (SQLException e) {
            link.abort();
        }
    }
}
