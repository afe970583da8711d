package io.shardfold.harness;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The tables of TPC-C with all ten foreign keys, and its consistency conditions.
 *
 * @param customers those of each district
 */
public record Tpcc(int warehouses, int items, int customers) {
    public static final int DISTRICTS = 10;

    private static final List<String> SYLLABLES =
            List.of("BAR", "OUGHT", "ABLE", "PRI", "PRES", "ESE", "ANTI", "CALLY", "ATION", "EING");

    /** At scale 1 there are as many items and customers as the specification has. */
    public static Tpcc of(int warehouses, double scale) {
        return new Tpcc(warehouses, (int) Math.max(100, 100_000 * scale), (int) Math.max(10, 3000 * scale));
    }

    /** How many last names there are. Every district has a customer of each. */
    public int surnames() {
        return Math.min(1000, customers / 3);
    }

    /** One of the last names, counted from 0. */
    public static String surname(int number) {
        return SYLLABLES.get(number / 100) + SYLLABLES.get(number / 10 % 10) + SYLLABLES.get(number % 10);
    }

    /** Creates and fills the tables. */
    public void load(Database database) throws SQLException {
        String names =
                IntStream.range(0, surnames()).mapToObj(Tpcc::surname).collect(Collectors.joining(",", "'{", "}'"));
        database.execute(
                Tpch.text(Tpcc.class, "tpcc-schema.sql"),
                Tpch.text(Tpcc.class, "tpcc-rows.sql")
                        .replace("{warehouses}", String.valueOf(warehouses))
                        .replace("{items}", String.valueOf(items))
                        .replace("{customers}", String.valueOf(customers))
                        .replace("{surnames}", String.valueOf(surnames()))
                        .replace("{names}", names),
                "VACUUM ANALYZE");
    }

    /** The numbers of the consistency conditions that do not hold. */
    public static List<Integer> brokenConditions(Connectable database) throws SQLException {
        String[] queries = Tpch.text(Tpcc.class, "tpcc-conditions.sql").strip().split(";");
        List<Integer> broken = new ArrayList<>();
        for (int i = 0; i < queries.length; i++) {
            if (!database.value(queries[i]).equals("0")) {
                broken.add(i + 1);
            }
        }
        return broken;
    }
}
