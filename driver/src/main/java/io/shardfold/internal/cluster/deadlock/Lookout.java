package io.shardfold.internal.cluster.deadlock;

import io.shardfold.internal.cluster.deadlock.WaitGraph.Party;
import io.shardfold.internal.cluster.deadlock.WaitGraph.Wait;
import io.shardfold.internal.metadata.Node;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells a statement that can let go of its locks, and take them again, when that would end a deadlock. It sees a cycle
 * long before {@link DeadlockDetector} or PostgreSQL would choose a victim.
 */
public final class Lookout {
    /** Longer than a client waits behind a mover that tries for its locks, and lets go of them by itself. */
    private static final Duration SHORTEST_WAIT = Duration.ofMillis(100);

    private final DeadlockDetector detector;
    private final List<Node> nodes;
    private final Party session;

    /** Those who wait for a lock that the transaction had before this statement. A cycle with them is a true deadlock. */
    private volatile Set<Party> stuck = Set.of();

    public Lookout(DeadlockDetector detector, List<Node> nodes, int sessionId) {
        this.detector = detector;
        this.nodes = nodes;
        this.session = Party.session(sessionId);
    }

    public boolean shouldLetGo() {
        return !stuck.containsAll(
                waitingForUs(detector.read(nodes, SHORTEST_WAIT, session.pid()).cyclesThrough(session)));
    }

    /** To be called while the statement holds no lock of its own. */
    public void hasLetGo() {
        stuck = waitingForUs(detector.read(nodes, Duration.ZERO, session.pid()).waits());
    }

    private Set<Party> waitingForUs(Collection<Wait> waits) {
        return waits.stream()
                .filter(wait -> wait.holder().equals(session))
                .map(Wait::waiter)
                .collect(Collectors.toSet());
    }
}
