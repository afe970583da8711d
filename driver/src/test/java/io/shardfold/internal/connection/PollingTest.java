package io.shardfold.internal.connection;

import static io.shardfold.internal.connection.Polling.QUICK_ANSWERS_PER_MISS;
import static io.shardfold.internal.connection.Polling.QUICK_ANSWERS_TO_START;
import static io.shardfold.internal.connection.Polling.QUICK_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

/** When a thread polls, and for how long. The clock moves only as the test says. */
class PollingTest {
    private static final long STEP = 1_000;
    private static final long QUICK = QUICK_NANOS / 2;
    private static final long SLOW = QUICK_NANOS * 10;

    private long now;
    private final Polling polling = new Polling(() -> now);

    /** Waits for so many answers that each take this long, and gives the time spent polling. */
    private long polled(int answers, long each) throws IOException {
        long[] spent = {0};
        for (int i = 0; i < answers; i++) {
            long arrival = now + each;
            InputStream answer = new InputStream() {
                @Override
                public int available() {
                    now += STEP;
                    spent[0] += STEP;
                    return now >= arrival ? 1 : 0;
                }

                @Override
                public int read() {
                    now = Math.max(now, arrival);
                    return 'Z';
                }
            };
            byte[] bytes = new byte[2];
            assertThat(polling.readAnswer(answer, bytes, 1, 1)).isOne();
            assertThat(bytes).containsExactly(0, 'Z');
        }
        return spent[0];
    }

    @Test
    void neverPollsADistantServer() throws IOException {
        assertThat(polled(1_000, QUICK_NANOS)).isZero();
    }

    @Test
    void pollsOnceAnswersHaveBeenQuick() throws IOException {
        assertThat(polled(QUICK_ANSWERS_TO_START, QUICK)).isZero();
        assertThat(polled(3, QUICK)).isEqualTo(3 * QUICK);
    }

    @Test
    void stopsAfterThreeMissesHoweverLongItWentWell() throws IOException {
        polled(1_000, QUICK);
        assertThat(polled(1_000, SLOW)).isEqualTo(3 * QUICK_NANOS);
    }

    @Test
    void aMissMustBeEarnedBack() throws IOException {
        polled(QUICK_ANSWERS_TO_START, QUICK);
        assertThat(polled(1, SLOW)).isEqualTo(QUICK_NANOS);
        assertThat(polled(QUICK_ANSWERS_PER_MISS, QUICK)).isZero();
        assertThat(polled(1, QUICK)).isEqualTo(QUICK);
    }
}
