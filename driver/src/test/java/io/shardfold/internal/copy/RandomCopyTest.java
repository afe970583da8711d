package io.shardfold.internal.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Seeded random input must give the rows, or the error and its line, that one server gives. */
@ShardfoldTest
class RandomCopyTest {
    private final Random random = new Random(Long.getLong("seed", 1));

    @Test
    void splitsAnyInputAsTheServerDoes(TestCluster cluster) throws Exception {
        Oracle oracle = cluster.oracle();
        oracle.execute("CREATE TABLE t (a text, k text)", "SELECT create_distributed_table('t', 'k')");
        int loaded = 0;
        for (int i = 0; i < Integer.getInteger("rounds", 300); i++) {
            String options = pick(
                    "DELIMITER ','",
                    "DELIMITER ',' NULL 'x'",
                    "CSV",
                    "CSV HEADER",
                    "CSV ESCAPE '\\'",
                    "CSV QUOTE '''' NULL 'x' FORCE NULL k",
                    "CSV FORCE NOT NULL k");
            String sql = "COPY t FROM STDIN " + options;
            String data = rows(options.startsWith("CSV"));
            String expected = Copies.outcome(oracle.plain(), sql, data.getBytes(UTF_8));
            assertThat(Copies.outcome(oracle.sharded(), sql, data.getBytes(UTF_8)))
                    .as("%s with %s", sql, data.replace("\r", "<CR>").replace("\n", "<LF>"))
                    .isEqualTo(expected);
            loaded += expected.startsWith("COPY") ? 1 : 0;
        }
        assertThat(loaded).isGreaterThan(100);
        oracle.assertSame("TABLE t");
    }

    private String rows(boolean csv) {
        String newline = pick("\n", "\n", "\r\n", "\r");
        StringBuilder data = new StringBuilder();
        for (int rows = 1 + random.nextInt(6); rows > 0; rows--) {
            data.append(field(csv))
                    .append(',')
                    .append(field(csv))
                    .append(rows > 1 || random.nextBoolean() ? newline : "");
        }
        for (int flaws = random.nextInt(4) - 1; flaws > 0; flaws--) {
            data.insert(
                    random.nextInt(data.length() + 1),
                    pick("\"", "\\", "\n", "\r", ",", "\\.", newline + "\\." + newline));
        }
        return data.toString();
    }

    private String field(boolean csv) {
        StringBuilder field = new StringBuilder();
        for (int pieces = random.nextInt(3); pieces > 0; pieces--) {
            field.append(
                    csv
                            ? pick(
                                    "x",
                                    "é",
                                    " ",
                                    "\"\"",
                                    "'x'",
                                    "\"a,b\"",
                                    "\"a\nb\"",
                                    "\"\r\n\"",
                                    "\"a\"\"b\"",
                                    "\"\\\\\"",
                                    "\\N",
                                    "\"\n\\.\n\"")
                            : pick(
                                    "x",
                                    "é",
                                    " ",
                                    "\\N",
                                    "\\\\",
                                    "\\,",
                                    "\\n",
                                    "\\\n",
                                    "\\101",
                                    "\\x4",
                                    "\\xg",
                                    "\\303\\251",
                                    "\"",
                                    "1"));
        }
        return field.toString();
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
