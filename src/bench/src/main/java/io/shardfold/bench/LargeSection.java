package io.shardfold.bench;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Queries whose stages are far larger than the client keeps in memory, and whose keys are not the shard key. */
final class LargeSection {
    private static final int RUNS = 3;
    private static final int FETCH_SIZE = 1000;

    private static final String TABLES = """
            CREATE TABLE visit (visitor int NOT NULL, page int NOT NULL, token text NOT NULL);
            CREATE TABLE page (id int NOT NULL, site int NOT NULL, title text NOT NULL)""";
    private static final String DISTRIBUTE =
            "SELECT create_distributed_table('visit', 'visitor'), create_distributed_table('page', 'site')";
    private static final String ROWS = """
            INSERT INTO visit SELECT n %% 50000, abs(hashint4(n) %% (%1$d / 2)), md5(n::text) FROM generate_series(1, %1$d) n;
            INSERT INTO page SELECT n, n %% 1000, md5((-n)::text) FROM generate_series(1, %1$d / 2) n""";

    private record Query(String name, String sql) {}

    private static final List<Query> QUERIES = List.of(
            new Query("Join", "SELECT count(*), max(v.token || p.title) FROM visit v JOIN page p ON p.id = v.page"),
            new Query(
                    "Anti-join",
                    "SELECT count(*) FROM page p WHERE NOT EXISTS (SELECT FROM visit v WHERE v.token = p.title)"),
            new Query(
                    "GROUP BY",
                    "SELECT page, count(*), min(token) FROM visit GROUP BY page ORDER BY 2 DESC, 1 LIMIT 10"),
            new Query("count(DISTINCT)", "SELECT count(DISTINCT token) FROM visit"),
            new Query(
                    "Window",
                    "SELECT max(place) FROM (SELECT rank() OVER (PARTITION BY page ORDER BY token) AS place FROM visit) w"),
            new Query("ORDER BY text", "SELECT token FROM visit ORDER BY token"));

    /** One query's figures on one cluster. The CPU time is that of the busiest server, and the checksum that of the rows. */
    private record Figures(double millis, double cpuMillis, long checksum) {}

    private LargeSection() {}

    static Table measure(int rows) throws SQLException {
        Table table = new Table(
                "Large queries off the shard key",
                "%,d visits and half as many pages, in a heap of %d MB, without parallel workers. "
                                .formatted(rows, Runtime.getRuntime().maxMemory() >> 20)
                        + "Times are the median of three runs on two nodes. CPU is the share of one server's time that the busiest server needs "
                        + "with four nodes, and growth the time for these rows as a multiple of that for a tenth of them.",
                "Query",
                "pgjdbc, ms",
                "Shardfold, ms",
                "Speed-up",
                "CPU",
                "Growth");
        List<Figures> plain;
        try (TestCluster cluster = TestCluster.builder().nodes(0).unattached().start();
                Connection connection = cluster.home().connect()) {
            cluster.home().execute(TABLES, ROWS.formatted(rows), "VACUUM ANALYZE");
            plain = runAll(connection, List.of(cluster.home()), RUNS);
        }
        List<Figures> two = sharded(2, rows, RUNS);
        List<Figures> tenth = sharded(2, rows / 10, RUNS);
        List<Figures> four = sharded(4, rows, 1);
        for (int i = 0; i < QUERIES.size(); i++) {
            Figures right = plain.get(i);
            if (two.get(i).checksum != right.checksum || four.get(i).checksum != right.checksum) {
                throw new SQLException("wrong rows for " + QUERIES.get(i).sql);
            }
            table.add(
                    QUERIES.get(i).name,
                    Table.number(right.millis),
                    Table.number(two.get(i).millis),
                    Table.number(right.millis / two.get(i).millis),
                    Table.number(four.get(i).cpuMillis / right.cpuMillis),
                    Table.number(two.get(i).millis / tenth.get(i).millis));
        }
        return table;
    }

    private static List<Figures> sharded(int nodes, int rows, int runs) throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(nodes).start();
                Connection connection = cluster.connect()) {
            cluster.execute(TABLES, DISTRIBUTE, ROWS.formatted(rows), "VACUUM ANALYZE");
            return runAll(connection, ServerCpu.serversOf(cluster), runs);
        }
    }

    private static List<Figures> runAll(Connection connection, List<Database> servers, int runs) throws SQLException {
        Jdbc.execute(connection, "SET max_parallel_workers_per_gather = 0", "SELECT count(*) FROM page");
        connection.setAutoCommit(false);
        List<Figures> all = new ArrayList<>();
        for (Query query : QUERIES) {
            List<Figures> each = new ArrayList<>();
            for (int run = 0; run < runs; run++) {
                each.add(run(connection, new ServerCpu(servers), query.sql));
            }
            all.add(new Figures(
                    Race.median(each.stream().mapToDouble(Figures::millis).toArray()),
                    Race.median(each.stream().mapToDouble(Figures::cpuMillis).toArray()),
                    each.get(0).checksum));
        }
        return all;
    }

    private static Figures run(Connection connection, ServerCpu cpu, String sql) throws SQLException {
        long start = System.nanoTime();
        long checksum = 0;
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(FETCH_SIZE);
            ResultSet rows = statement.executeQuery(sql);
            for (int columns = rows.getMetaData().getColumnCount(); rows.next(); ) {
                for (int column = 1; column <= columns; column++) {
                    checksum = checksum * 31 + Objects.hashCode(rows.getString(column));
                }
            }
        }
        connection.commit();
        double millis = (System.nanoTime() - start) / 1e6;
        return new Figures(millis, cpu.millisOfBusiest(), checksum);
    }
}
