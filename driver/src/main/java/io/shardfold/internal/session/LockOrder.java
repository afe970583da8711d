package io.shardfold.internal.session;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.code.CodeGraph;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Runs the nodes' shares of work that locks rows, without making a deadlock that one server would not have.
 *
 * <p>One server takes a statement's rows in one order, so whoever waits for a row holds no later one. Nodes that work at
 * once break that rule. So they {@linkplain #atOnce try it} under a savepoint, and wait only for a moment. If a row is
 * still taken then, all is undone, and the caller goes in order: by halves, if its work can be divided, and otherwise
 * {@linkplain #inTurns a node at a time}.
 *
 * <p>The savepoint travels with the work and is left open, so that it costs no round trip. It is always the server's
 * innermost: {@link Link#attempt} names it, for whatever sets the next one to release it first.
 *
 * <p>It must be used inside a transaction.
 */
public final class LockOrder<T> {
    /** One node's share. It may be run again, on any thread, and must have no effect but on its server. */
    public interface Share<T> {
        T run(Node node, Connection connection, Brackets brackets) throws SQLException;
    }

    /** Two names take turns, so that a rollback can never reach the savepoint of an earlier statement. */
    private static final List<String> SAVEPOINTS = List.of("shardfold_lock_a", "shardfold_lock_b");

    /** These waits are far too short for any detector to take them for part of a deadlock. */
    private static final int MILLIS_AT_ONCE = 5;

    private static final int MILLIS_IN_TURN = 20;
    private static final int AS_LONG_AS_IT_TAKES = 0;

    /** How often a statement gives way, and how much of its work may be lost by that. */
    private static final int MOST_RETREATS = 25;

    private static final Duration MOST_WASTE = Duration.ofSeconds(1);

    private final StatementContext context;
    private final Session session;
    private final List<Node> nodes;
    private final List<Source> statements;
    private final Share<T> share;
    private Access access = Access.WRITE;
    private boolean gated;
    private long retreats;

    /** {@code statements} are those that the shares run. Results come in the order of {@code nodes}. */
    public LockOrder(StatementContext context, List<Node> nodes, List<Source> statements, Share<T> share) {
        this.context = context;
        this.session = context.session;
        this.nodes = nodes;
        this.statements = statements;
        this.share = share;
    }

    /** Has {@link #atOnce} start the shares inside the nodes' gates, which they must leave as {@link WriteGate} says. */
    public LockOrder<T> inGates() {
        gated = true;
        return this;
    }

    /** For shares that lock no row, and can wait only for a table. */
    public LockOrder<T> onlyReading() {
        access = Access.READ;
        return this;
    }

    /** For work that cannot be divided. */
    public List<T> run() throws SQLException {
        Optional<List<T>> results = atOnce();
        return results.isPresent() ? results.get() : inTurns();
    }

    /**
     * Empty, with nothing done, if a node would have to wait. A lone node keeps the order by itself, and does wait. Work
     * without {@link Patience} ends here instead.
     */
    public Optional<List<T>> atOnce() throws SQLException {
        if (nodes.size() == 1 && context.patience().mayWait()) {
            return Optional.of(waiting());
        }
        Optional<List<T>> results = withoutWaiting();
        if (results.isEmpty()) {
            context.patience().require();
        }
        return results;
    }

    private Optional<List<T>> withoutWaiting() throws SQLException {
        if (codeHandlesTimeouts()) {
            return Optional.empty();
        }
        long start = System.nanoTime();
        try (Attempt attempt = new Attempt()) {
            if (gated ? attempt.succeedsInGates() : attempt.succeedsOn(nodes, MILLIS_AT_ONCE)) {
                return Optional.of(attempt.keep());
            }
            attempt.undo();
        }
        retreats = Math.min(MOST_RETREATS, MOST_WASTE.toNanos() / (System.nanoTime() - start + 1));
        return Optional.empty();
    }

    /** For shares of which only one can have a row to wait for. */
    public List<T> waiting() throws SQLException {
        return context.onEach(nodes, Access.WRITE, (node, server) -> share.run(node, server, Brackets.NONE));
    }

    /** Stored code would take our short timeout for an error of its own, and go on without the row. */
    private boolean codeHandlesTimeouts() throws SQLException {
        CodeGraph code = context.map().code();
        return statements.stream().anyMatch(sql -> code.firstWith(Reach.Trait.HANDLES_TIMEOUT, sql.uses())
                .isPresent());
    }

    /**
     * Runs one node after another, after {@link #atOnce} has failed. Only the first may wait for long, since it holds
     * nothing out of order. If another must, the statement gives way: it starts over, with that one first.
     *
     * <p>That could go on for ever, so in the end all may wait. They then go by their ids, which is still one order for
     * all runs of a statement.
     */
    public List<T> inTurns() throws SQLException {
        Node first = null;
        for (; ; retreats--) {
            List<Node> order = new ArrayList<>(nodes);
            order.sort(Comparator.comparingInt(Node::id));
            if (first != null && retreats > 0) {
                order.remove(first);
                order.add(0, first);
            }
            try (Attempt attempt = new Attempt()) {
                first = firstToWait(attempt, order);
                if (first == null) {
                    return attempt.keep();
                }
                attempt.undo();
            }
        }
    }

    private @Nullable Node firstToWait(Attempt attempt, List<Node> order) throws SQLException {
        for (Node node : order) {
            boolean mayWait = retreats == 0 || node.equals(order.get(0));
            if (!attempt.succeedsOn(List.of(node), mayWait ? AS_LONG_AS_IT_TAKES : MILLIS_IN_TURN)) {
                return node;
            }
        }
        return null;
    }

    /** Runs each share by itself and undoes it, for the sake of the errors that only a whole share can give. */
    public void rehearse() throws SQLException {
        for (Node node : nodes) {
            try (Attempt attempt = new Attempt()) {
                attempt.succeedsOn(List.of(node), AS_LONG_AS_IT_TAKES);
                attempt.undo();
            }
        }
    }

    /** The results of shares that wait for no row. Each node lets go of its locks as soon as it has answered. */
    public List<T> glance() throws SQLException {
        return context.onEach(nodes, Access.WRITE, (node, server) -> {
            Link link = context.linkTo(node);
            List<String> before = setSavepoint(link);
            T result = share.run(node, server, new Brackets(before, List.of("ROLLBACK TO " + link.attempt())));
            link.wroteNothing();
            return result;
        });
    }

    private static List<String> setSavepoint(Link link) {
        String last = link.attempt();
        String next = SAVEPOINTS.get(SAVEPOINTS.get(0).equals(last) ? 1 : 0);
        link.setAttempt(next);
        return last == null ? List.of("SAVEPOINT " + next) : List.of("RELEASE " + last, "SAVEPOINT " + next);
    }

    /** PostgreSQL reports a lock timeout as a cancel request if it falls between two waits. */
    public static boolean mayBeTimeout(SQLException error) {
        return Failures.is(error, Failures.LOCK_TIMEOUT)
                || (Failures.is(error, Errors.CANCELED)
                        && !String.valueOf(error.getMessage()).contains("statement timeout"));
    }

    /** One try. The application gets its notices unless it is undone. */
    private final class Attempt implements AutoCloseable {
        private final Notices notices = context.notices();
        private final @Nullable SQLWarning earlier = notices.take();
        private final List<Link> reached = new CopyOnWriteArrayList<>();
        private final Map<Node, T> results = new ConcurrentHashMap<>();

        /** The nodes whose gates it may be inside. */
        private final Set<Link> inGates = ConcurrentHashMap.newKeySet();

        boolean succeedsInGates() throws SQLException {
            List<Link> links = context.onEach(nodes, Access.READ, (node, server) -> context.linkTo(node));
            inGates.addAll(links);
            try {
                WriteGate.enter(session, links, LockOrder::setSavepoint);
                return succeedsOn(nodes, MILLIS_AT_ONCE);
            } finally {
                session.activity.withdrawing(
                        () -> session.cluster.parallel().attempt(List.copyOf(inGates), WriteGate::abandon));
            }
        }

        /** False if one of them has waited too long. */
        boolean succeedsOn(List<Node> some, int millis) throws SQLException {
            String usual = Quote.literal(session.enlister.settings().values().get("lock_timeout"));
            // A cancel request that comes later than this is surely an administrator's.
            Deadline early = Deadline.in(MOST_WASTE);
            List<Boolean> done = context.onEach(some, access, (node, server) -> {
                Link link = context.linkTo(node);
                reached.add(link);
                List<String> before = new ArrayList<>(gated ? List.of() : setSavepoint(link));
                List<String> after = new ArrayList<>(gated ? List.of(WriteGate.LEAVE) : List.of());
                if (millis != AS_LONG_AS_IT_TAKES) {
                    before.add("SET LOCAL lock_timeout = " + millis);
                    after.add("SET LOCAL lock_timeout = " + usual);
                }
                try {
                    results.put(node, share.run(node, server, new Brackets(before, after)));
                    inGates.remove(link);
                    return true;
                } catch (SQLException e) {
                    boolean ours = millis != AS_LONG_AS_IT_TAKES
                            && (early.hasPassed() ? Failures.is(e, Failures.LOCK_TIMEOUT) : mayBeTimeout(e));
                    if (!ours) {
                        throw e;
                    }
                    if (inGates.remove(link)) {
                        // The other nodes may take long.
                        WriteGate.abandon(link);
                    }
                    return false;
                }
            });
            return !done.contains(false);
        }

        List<T> keep() {
            return nodes.stream().map(results::remove).toList();
        }

        void undo() throws SQLException {
            session.activity.checkNotInterrupted();
            session.cluster.parallel().forEach(reached, link -> link.execute("ROLLBACK TO " + link.attempt()));
            if (access == Access.WRITE) {
                reached.forEach(Link::wroteNothing);
            }
            notices.take();
        }

        @Override
        public void close() {
            results.values().forEach(Failures::discard);
            SQLWarning own = notices.take();
            notices.add(earlier);
            notices.add(own);
        }
    }
}
