package io.shardfold.cli;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.SqlFile;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code shardfold demo}. */
@Command(
        name = "demo",
        description = "Starts a throw-away cluster, shards a database of events, and shows how queries run on it.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class DemoCommand implements Callable<Integer> {
    private record Question(String title, String sql) {}

    private static final List<Question> QUESTIONS = List.of(
            new Question("One user's rows are on one node, which gets the statement as it is", """
                    SELECT at, kind FROM events WHERE user_id = 42 ORDER BY at DESC LIMIT 3"""),
            new Question("Each node joins and sums its own rows, and the driver merges the sums", """
                    SELECT c.name AS country, count(*) AS purchases, round(avg(e.amount), 2) AS average
                    FROM events e JOIN users u ON u.user_id = e.user_id JOIN countries c ON c.code = u.country
                    WHERE e.kind = 'purchase' GROUP BY c.name ORDER BY c.name"""),
            new Question("A funnel: the subqueries group by the shard key, so they run on the nodes too", """
                    SELECT count(*) AS viewed, count(carted) AS carted, count(*) FILTER (WHERE bought > carted) AS bought
                    FROM (SELECT v.user_id,
                                 min(e.at) FILTER (WHERE e.kind = 'cart') AS carted,
                                 max(e.at) FILTER (WHERE e.kind = 'purchase') AS bought
                          FROM (SELECT user_id, min(at) AS at FROM events WHERE kind = 'view' GROUP BY user_id) v
                          LEFT JOIN events e ON e.user_id = v.user_id AND e.at > v.at
                          GROUP BY v.user_id) journey"""),
            new Question("What one node cannot answer alone runs in stages", """
                    SELECT count(*) AS above_average FROM events WHERE amount > (SELECT avg(amount) FROM events)"""));

    @Spec
    private CommandSpec spec;

    @Option(names = "--keep", description = "Leave the cluster up until Ctrl-C, and print its URL.")
    private boolean keep;

    @Override
    public Integer call() throws SQLException, InterruptedException {
        heading("Starting four PostgreSQL servers: home and three nodes");
        try (TestCluster cluster = TestCluster.builder().unattached().start()) {
            heading("Home is an ordinary database with 5,000 users and 100,000 events");
            cluster.home().execute(SqlFile.read(DemoCommand.class, "demo.sql"));
            List<Grid> unsharded = new ArrayList<>();
            try (Connection plain = cluster.home().connect()) {
                for (Question question : QUESTIONS) {
                    unsharded.add(Grid.query(plain, question.sql()));
                }
            }
            try (Connection connection = cluster.connect()) {
                shard(connection, cluster.nodes());
                for (int i = 0; i < QUESTIONS.size(); i++) {
                    ask(connection, QUESTIONS.get(i), unsharded.get(i));
                }
                updateJoinView(connection);
            }
            if (keep) {
                heading("The cluster stays up until Ctrl-C. In another terminal");
                print("export SHARDFOLD_URL='" + cluster.url() + "'\n./shardfold sql");
                new CountDownLatch(1).await();
            }
        }
        heading("Every answer was the same as before sharding. Pass --keep to try your own queries");
        return Main.OK;
    }

    private void shard(Connection connection, List<Database> nodes) throws SQLException {
        heading("Change the URL to jdbc:shardfold:postgresql://..., add the nodes, and say where each table goes");
        for (Database node : nodes) {
            run(connection, "SELECT shardfold_add_node('%s', %d)".formatted(node.host(), node.port()));
        }
        run(connection, """
                SELECT create_reference_table('countries'),
                       create_distributed_table('users', 'user_id'),
                       create_distributed_table('subscriptions', 'user_id'),
                       create_distributed_table('events', 'user_id')""");
        run(connection, "ANALYZE");
        print("\n"
                + Grid.query(connection, "SELECT node_id, port, buckets, row_estimate FROM shardfold_node_sizes()")
                        .text());
    }

    private void ask(Connection connection, Question question, Grid unsharded) throws SQLException {
        heading(question.title());
        print(question.sql() + ";\n");
        printRoute(connection, question.sql());
        Grid answer = Grid.query(connection, question.sql());
        print(answer.text());
        if (!answer.equals(unsharded)) {
            throw new SQLException("before sharding, the answer was\n" + unsharded.text());
        }
    }

    private void updateJoinView(Connection connection) throws SQLException {
        heading("The view accounts joins users to subscriptions, and one UPDATE changes both, with no trigger");
        run(connection, "UPDATE accounts SET name = 'Ada', plan = 'pro' WHERE user_id = 42");
        String check = "SELECT * FROM users JOIN subscriptions USING (user_id) WHERE user_id = 42";
        print(check + ";\n\n" + Grid.query(connection, check).text());
    }

    private void printRoute(Connection connection, String sql) throws SQLException {
        for (List<@Nullable Object> row :
                Grid.query(connection, "EXPLAIN " + sql).rows()) {
            String.valueOf(row.get(0))
                    .lines()
                    .forEach(line -> print("> " + (line.length() > 112 ? line.substring(0, 109) + "..." : line)));
        }
        print("");
    }

    private void run(Connection connection, String sql) throws SQLException {
        print(sql + ";");
        Jdbc.execute(connection, sql);
    }

    private void heading(String text) {
        spec.commandLine().getOut().println(CommandLine.Help.Ansi.AUTO.string("\n@|bold == " + text + "|@"));
    }

    private void print(String text) {
        text.lines().forEach(line -> spec.commandLine().getOut().println(("   " + line).stripTrailing()));
        if (text.isEmpty() || text.endsWith("\n")) {
            spec.commandLine().getOut().println();
        }
    }
}
