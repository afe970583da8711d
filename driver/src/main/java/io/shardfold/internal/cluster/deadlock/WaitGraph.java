package io.shardfold.internal.cluster.deadlock;

import io.shardfold.internal.metadata.Node;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Who waits for whom, across servers.
 *
 * <p>Every client that sees the same cycle picks the same victim, the session whose wait began last, and only the
 * victim's own client acts. A cycle within one server is left to PostgreSQL.
 */
record WaitGraph(Set<Wait> waits) {
    /** A session, which has the id of its process on home, or a process on a node that belongs to no session. */
    record Party(int server, int pid) {
        static Party session(int id) {
            return new Party(Node.HOME.id(), id);
        }
    }

    /**
     * @param since when the wait began, in microseconds by the server's clock; it tells one wait from the next
     * @param bySession whether the waiter is certainly a session of the driver, and so can be made a victim
     */
    record Wait(Party waiter, Party holder, int server, long since, boolean bySession) {}

    private static final Comparator<Wait> BY_AGE = Comparator.comparingLong(Wait::since)
            .thenComparingInt(wait -> wait.waiter().pid());

    /** Servers are read one by one, so a cycle is real only if all its waits outlast a second reading. */
    WaitGraph confirmedBy(WaitGraph later) {
        return new WaitGraph(waits.stream().filter(later.waits::contains).collect(Collectors.toSet()));
    }

    boolean isVictim(int sessionId) {
        Party session = Party.session(sessionId);
        List<Wait> cycle = cyclesThrough(session);
        boolean spansServers = cycle.stream().map(Wait::server).distinct().count() > 1;
        return spansServers
                && cycle.stream()
                        .filter(Wait::bySession)
                        .max(BY_AGE)
                        .filter(youngest -> youngest.waiter().equals(session))
                        .isPresent();
    }

    /** The waits that lie on a cycle with this party. */
    List<Wait> cyclesThrough(Party member) {
        Set<Party> knot = reachableFrom(member).stream()
                .filter(party -> reachableFrom(party).contains(member))
                .collect(Collectors.toSet());
        return waits.stream()
                .filter(wait -> knot.contains(wait.waiter()) && knot.contains(wait.holder()))
                .toList();
    }

    private Set<Party> reachableFrom(Party start) {
        Map<Party, List<Wait>> byWaiter = waits.stream().collect(Collectors.groupingBy(Wait::waiter));
        Set<Party> reached = new HashSet<>();
        Deque<Party> pending = new ArrayDeque<>(List.of(start));
        while (!pending.isEmpty()) {
            for (Wait wait : byWaiter.getOrDefault(pending.pop(), List.of())) {
                if (reached.add(wait.holder())) {
                    pending.push(wait.holder());
                }
            }
        }
        return reached;
    }
}
