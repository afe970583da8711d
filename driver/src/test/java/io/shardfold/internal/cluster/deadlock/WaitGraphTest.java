package io.shardfold.internal.cluster.deadlock;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.internal.cluster.deadlock.WaitGraph.Party;
import io.shardfold.internal.cluster.deadlock.WaitGraph.Wait;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WaitGraphTest {
    private static Wait waits(int waiter, int holder, int server, long since) {
        return new Wait(Party.session(waiter), Party.session(holder), server, since, true);
    }

    private static List<Integer> victims(WaitGraph graph) {
        return IntStream.rangeClosed(1, 5).filter(graph::isVictim).boxed().toList();
    }

    @Test
    void sparesThoseWhoOnlyWaitForACycle() {
        assertThat(victims(new WaitGraph(Set.of(waits(1, 2, 1, 10), waits(2, 1, 2, 20), waits(3, 1, 1, 30)))))
                .containsExactly(2);
    }

    @Test
    void picksOneVictimForEachCycle() {
        Set<Wait> waits = Set.of(waits(1, 2, 1, 10), waits(2, 1, 2, 10), waits(3, 4, 1, 40), waits(4, 3, 2, 30));
        assertThat(victims(new WaitGraph(waits))).containsExactly(2, 3);
    }

    @Test
    void leavesCycleOnOneServerToPostgres() {
        assertThat(victims(new WaitGraph(Set.of(waits(1, 2, 1, 10), waits(2, 1, 1, 20)))))
                .isEmpty();
    }

    @Test
    void followsButNeverPicksAClientOutsideTheDriver() {
        Party psql = new Party(2, 99);
        Set<Wait> waits = Set.of(
                waits(1, 2, 1, 10),
                new Wait(Party.session(2), psql, 2, 20, true),
                new Wait(psql, Party.session(1), 2, 30, false));
        assertThat(victims(new WaitGraph(waits))).containsExactly(2);
    }

    @Test
    void ignoresWaitsThatNeverOverlapped() {
        WaitGraph first = new WaitGraph(Set.of(waits(1, 2, 1, 10), waits(2, 1, 2, 20)));
        WaitGraph second = new WaitGraph(Set.of(waits(1, 2, 1, 30), waits(2, 1, 2, 20)));
        assertThat(victims(first.confirmedBy(second))).isEmpty();
    }
}
