package io.shardfold.bench;

import static io.shardfold.bench.Operation.call;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * What an application does with the users and events.
 *
 * @param query the SQL whose answer must be the same everywhere, if this is a query
 */
record Workload(String name, Operation operation, @Nullable String query) {
    private static final String LOOKUP = "SELECT name, country FROM users WHERE user_id = ";
    private static final int BATCH = 500;

    static final Workload POINT_READ = new Workload(
            "point read", (connection, random) -> call(connection, LOOKUP + "?", user(random)), LOOKUP + 7);
    static final Workload TENANT_TRANSACTION = transaction("one-user transaction", Workload::visit);
    static final Workload TRANSFER = transaction("two-user transaction", Workload::transfer);
    static final Workload FUNNEL = query("funnel", """
            SELECT converted, count(*) FROM (
                SELECT v.user_id, max(CASE WHEN p.seq IS NULL THEN 0 ELSE 1 END) AS converted
                FROM (SELECT user_id, min(seq) AS seq FROM events WHERE kind < 5 GROUP BY user_id) v
                LEFT JOIN events p ON p.user_id = v.user_id AND p.kind = 7 AND p.seq > v.seq
                GROUP BY v.user_id) journeys
            GROUP BY converted ORDER BY converted""");
    static final Workload GROUP = query("join and group", """
            SELECT u.country, count(*), avg(e.amount) FROM events e JOIN users u ON u.user_id = e.user_id
            GROUP BY u.country ORDER BY u.country""");
    static final Workload TOP = query("top 20", "SELECT seq, amount FROM events ORDER BY amount DESC, seq LIMIT 20");

    static final List<Workload> ALL = List.of(
            POINT_READ,
            new Workload("read with a literal key", Workload::readByLiteral, LOOKUP + 8),
            TENANT_TRANSACTION,
            TRANSFER,
            new Workload("batch of 500 inserts", Workload::insertBatch, null),
            FUNNEL,
            GROUP,
            TOP,
            query("LIMIT in a subquery", """
                    SELECT count(*), sum(e.amount)
                    FROM (SELECT user_id FROM events GROUP BY user_id ORDER BY sum(amount) DESC, user_id LIMIT 100) best
                    JOIN events e ON e.user_id = best.user_id"""),
            query("read a quarter of the rows", "SELECT user_id, seq, kind, amount FROM events WHERE kind < 5"));

    private static Workload query(String name, String sql) {
        return new Workload(name, (connection, random) -> call(connection, sql), sql);
    }

    private static Workload transaction(String name, Operation body) {
        return new Workload(name, body.inTransaction(), null);
    }

    private static void readByLiteral(Connection connection, SplittableRandom random) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            Operation.readAll(
                    statement.executeQuery(LOOKUP + user(random) + " AND country < " + random.nextInt(100, 1 << 30)));
        }
    }

    private static void visit(Connection connection, SplittableRandom random) throws SQLException {
        long user = user(random);
        call(connection, "SELECT balance FROM users WHERE user_id = ? FOR UPDATE", user);
        call(connection, "UPDATE users SET balance = balance + 1 WHERE user_id = ?", user);
        call(connection, "INSERT INTO visits (user_id, seq, kind, amount) VALUES (?, 0, 0, 1)", user);
    }

    /** The lower user goes first, so that many clients cannot deadlock. */
    private static void transfer(Connection connection, SplittableRandom random) throws SQLException {
        long one = user(random);
        long other = user(random);
        call(connection, "UPDATE users SET balance = balance + ? WHERE user_id = ?", -1, Math.min(one, other));
        call(connection, "UPDATE users SET balance = balance + ? WHERE user_id = ?", 1, Math.max(one, other));
    }

    private static void insertBatch(Connection connection, SplittableRandom random) throws SQLException {
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO visits (user_id, seq, kind, amount) VALUES (?, ?, ?, ?)")) {
            for (int seq = 0; seq < BATCH; seq++) {
                insert.setLong(1, user(random));
                insert.setInt(2, seq);
                insert.setInt(3, seq % 20);
                insert.setLong(4, random.nextInt(100_000));
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    static long user(SplittableRandom random) {
        return random.nextInt(Contenders.USERS);
    }
}
