package io.shardfold.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Whatever a predicate looks like, routing by it loses no row. */
@ShardfoldTest
class RandomPredicatesTest {
    private static final int PREDICATES = 1200;

    private final SplittableRandom random = new SplittableRandom(7);
    private final List<Object> parameters = new ArrayList<>();

    @Test
    void routingLosesNoRow(TestCluster cluster) throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE item (id int, label text, doc jsonb)",
                "INSERT INTO item SELECT nullif(n, 13) - 3, 'l' || n % 4, jsonb_build_object('a', n % 3) FROM generate_series(1, 24) n",
                "SELECT create_distributed_table('item', 'id')");
        for (int i = 0; i < PREDICATES; i++) {
            parameters.clear();
            String sql = "SELECT id, label FROM item WHERE " + predicate(3, i % 2 == 0);
            assertThat(oracle.assertSame(sql, parameters.toArray())).as(sql).isNotInstanceOf(Outcome.Failure.class);
        }
    }

    private String predicate(int depth, boolean prepared) {
        if (depth == 0 || random.nextInt(4) == 0) {
            return test(prepared);
        }
        String left = predicate(depth - 1, prepared);
        return switch (random.nextInt(9)) {
            case 0 -> "NOT " + left;
            case 1 -> "(" + left + ")";
            case 2 -> "(" + left + ") IS NOT TRUE";
            case 3, 4 -> left + gap() + "OR" + gap() + predicate(depth - 1, prepared);
            default -> left + gap() + "AND" + gap() + predicate(depth - 1, prepared);
        };
    }

    private String test(boolean prepared) {
        return switch (random.nextInt(16)) {
            case 0 -> value(prepared) + " = item.id";
            case 1 -> "id IN (" + value(prepared) + ", " + value(prepared) + ")";
            case 2 -> "id = ANY (ARRAY[" + value(prepared) + "::int, 2])";
            case 3 -> "doc ->> 'a' = '1'";
            case 4 -> "doc @> '{\"a\": 2}'";
            case 5 ->
                pick(
                        "label <> E'x\\' AND id = 1 --'",
                        "label <> 'a\\'",
                        "label <> $$ OR id = 2 $$",
                        "label = U&'l\\0031'");
            case 6 -> pick("id IS NULL", "id IS NOT NULL", "id BETWEEN 1 AND 4", "id::text = '4'", "id::bool = true");
            case 7 -> "id " + pick("<>", "<", ">=", "+ 1 =", "<< 1 =") + " " + value(prepared);
            case 8 -> "(id, label) = (" + value(prepared) + ", 'l1')";
            case 9 -> "id::bigint = " + value(prepared);
            case 10 -> "id NOT IN (" + value(prepared) + ")";
            default -> "id" + gap() + "=" + gap() + value(prepared);
        };
    }

    private String value(boolean prepared) {
        int n = random.nextInt(-2, 12);
        if (prepared && random.nextBoolean()) {
            parameters.add(List.<Object>of(
                            n, (long) n, (short) n, new BigDecimal(n + ".0"), new BigDecimal(n + ".5"), (double) n)
                    .get(random.nextInt(6)));
            return pick("?", "?", "CAST(? AS int)");
        }
        return pick(
                        "%d",
                        "%d",
                        "%d",
                        "'%d'",
                        "' %d '",
                        "%d.0",
                        "%d.5",
                        "%d.5::int",
                        "'%d'::bigint",
                        "(%d + 1)",
                        "- (%d)",
                        "%de0",
                        "NULL")
                .formatted(n);
    }

    private String gap() {
        return pick(" ", " ", " ", "\n\n\n", " /* id = 1 AND /* OR */ */ ", " -- AND id = 3\n");
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
