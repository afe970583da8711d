package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.harness.Jdbc.value;
import static io.shardfold.internal.session.Attempts.OK;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.internal.core.UnconnectedSockets;
import io.shardfold.internal.core.threads.Background;
import io.shardfold.internal.core.threads.Parallel;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** An application that fills the heap makes the driver's threads fail too. They must go on once there is room again. */
@ShardfoldTest
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public class BackgroundErrorTest extends WithBank {
    private static final Set<String> STRUCK = ConcurrentHashMap.newKeySet();
    private static volatile boolean heapIsFull;

    /** Sockets on which a write fails while the heap is said to be full. */
    public static final class Starved extends UnconnectedSockets {
        @Override
        public Socket createSocket() {
            return new Socket() {
                @Override
                public OutputStream getOutputStream() throws IOException {
                    return new FilterOutputStream(super.getOutputStream()) {
                        @Override
                        public void write(byte[] bytes, int offset, int length) throws IOException {
                            if (heapIsFull) {
                                STRUCK.add(Thread.currentThread().getName());
                                throw new OutOfMemoryError("Java heap space");
                            }
                            out.write(bytes, offset, length);
                        }
                    };
                }
            };
        }
    }

    private static Connection connect() throws SQLException {
        return DriverManager.getConnection(cluster.url() + "&socketFactory=" + Starved.class.getName());
    }

    @Test
    void leaseAndDeadlockDetectionOutliveAFullHeap() throws Exception {
        try (Connection one = connect();
                Connection other = connect()) {
            execute(one, Bank.TOTAL);
            heapIsFull = true;
            try {
                Await.until(
                        "background threads have failed",
                        () -> STRUCK.containsAll(Set.of("shardfold-lease", "shardfold-worker")));
            } finally {
                heapIsFull = false;
            }

            cluster.execute("CREATE TABLE later (id int)", "SELECT create_distributed_table('later', 'id')");
            assertThat(value(one, "SELECT count(*) FROM later")).isEqualTo("0");
            execute(one, "BEGIN", bank.add(0, 1));
            execute(other, "BEGIN", bank.add(1, 1));
            Future<String> first = inBackground(() -> execute(one, bank.add(1, 1)));
            Future<String> second = inBackground(() -> execute(other, bank.add(0, 1)));
            assertThat(List.of(first.get(), second.get())).containsExactlyInAnyOrder(OK, "40P01");
        }
    }

    @Test
    void parallelWorkNeedsNoThread() throws SQLException {
        Parallel parallel = new Parallel(task -> {
            throw new OutOfMemoryError("unable to create native thread");
        });
        List<Integer> items = List.of(1, 2, 3);
        assertThat(parallel.map(items, item -> 2 * item, () -> {})).containsExactly(2, 4, 6);

        Parallel.Task<Integer, Integer> failing = item -> {
            throw new SQLException("failed");
        };
        assertThatThrownBy(() -> parallel.map(items, failing, () -> {})).hasMessage("failed");
    }

    @Test
    void enduringThreadStartsOverUntilItsWorkReturns() throws InterruptedException {
        List<Integer> runs = new CopyOnWriteArrayList<>();
        Thread thread = Background.enduring("test", () -> {
            runs.add(runs.size());
            if (runs.size() < 3) {
                throw new StackOverflowError();
            }
        });
        thread.start();
        thread.join();
        assertThat(runs).containsExactly(0, 1, 2);
    }
}
