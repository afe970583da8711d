package io.shardfold.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.SqlFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.shardingsphere.driver.api.yaml.YamlShardingSphereDataSourceFactory;

/** The same users and events three times: on one server, behind Shardfold, and behind ShardingSphere. */
final class Contenders implements AutoCloseable {
    static final List<String> NAMES = List.of("pgjdbc", "Shardfold", "ShardingSphere");
    static final int USERS = 20_000;
    static final int MOST_CLIENTS = 64;

    private static final String TABLES = """
            CREATE TABLE users (user_id bigint PRIMARY KEY, name text NOT NULL, country int, balance bigint);
            CREATE TABLE events (user_id bigint NOT NULL, seq int NOT NULL, kind int, amount bigint);
            CREATE TABLE visits (LIKE events);
            INSERT INTO users SELECT user_id, 'user ' || user_id, user_id %% 40, 0
            FROM generate_series(0, %1$d - 1) user_id WHERE %3$s;
            INSERT INTO events SELECT * FROM (
                SELECT abs(hashint4(seq) %% %1$d) AS user_id, seq, abs(hashint4(-seq) %% 20), abs(hashtext(seq::text) %% 100000)
                FROM generate_series(1, %2$d) seq) drawn WHERE %3$s;
            CREATE INDEX ON events (user_id)""";

    private final TestCluster shardfold = TestCluster.builder().nodes(2).start();
    private final TestCluster peer = TestCluster.builder().nodes(2).unattached().start();
    private final List<HikariDataSource> pools = new ArrayList<>();
    private final List<DataSource> sources;

    Contenders(int events) throws SQLException, IOException {
        shardfold.plain().execute(tables(events, "true"), "VACUUM ANALYZE");
        load(shardfold, events);
        Map<String, DataSource> peerNodes = new LinkedHashMap<>();
        for (int i = 0; i < 2; i++) {
            String ownHalf = tables(events, "user_id % 2 = " + i).replaceAll("\\b(users|events|visits)\\b", "$1_" + i);
            peer.node(i).execute(ownHalf, "VACUUM ANALYZE");
            peerNodes.put("node_" + i, pool(peer.node(i).url()));
        }
        byte[] rules = SqlFile.read(Contenders.class, "shardingsphere.yaml").getBytes(StandardCharsets.UTF_8);
        sources = List.of(
                pool(shardfold.plain().url()),
                pool(shardfold.url()),
                YamlShardingSphereDataSourceFactory.createDataSource(peerNodes, rules));
    }

    /** Fills home, and then distributes the tables. */
    static void load(TestCluster cluster, int events) throws SQLException {
        cluster.execute(tables(events, "true"), """
                SELECT create_distributed_table('users', 'user_id'), create_distributed_table('events', 'user_id'),
                       create_distributed_table('visits', 'user_id')""", "VACUUM ANALYZE");
    }

    /** The servers behind Shardfold, and the single one. */
    TestCluster cluster() {
        return shardfold;
    }

    /** In the order of {@link #NAMES}. */
    List<DataSource> sources() {
        return sources;
    }

    static String tables(int events, String condition) {
        return TABLES.formatted(USERS, events, condition);
    }

    String urlWithPolling() {
        return shardfold.url() + "&shardfold.busyPoll=true";
    }

    /** It is closed with the contenders. */
    DataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername("postgres");
        pool.setMaximumPoolSize(MOST_CLIENTS);
        pool.setMinimumIdle(0);
        pools.add(pool);
        return pool;
    }

    @Override
    public void close() throws SQLException {
        pools.forEach(HikariDataSource::close);
        try (peer) {
            shardfold.close();
        }
    }
}
