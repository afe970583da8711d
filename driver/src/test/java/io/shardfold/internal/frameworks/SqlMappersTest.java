package io.shardfold.internal.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jooq.impl.DSL.count;
import static org.jooq.impl.DSL.field;
import static org.jooq.impl.DSL.multiset;
import static org.jooq.impl.DSL.name;
import static org.jooq.impl.DSL.select;
import static org.jooq.impl.DSL.table;

import io.shardfold.ShardfoldDataSource;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jooq.CloseableDSLContext;
import org.jooq.Field;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

@ShardfoldTest
class SqlMappersTest {
    private static TestCluster cluster;

    static final class Visit {
        long id;
        final int site;

        Visit(int site) {
            this.site = site;
        }
    }

    interface Visits {
        @Insert("INSERT INTO visits (site) VALUES (#{site})")
        @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
        void add(Visit visit);

        @Insert("INSERT INTO visits (site) VALUES (#{site})")
        @SelectKey(
                statement = "SELECT currval('visits_id_seq')",
                keyProperty = "id",
                before = false,
                resultType = long.class)
        void addAndAsk(Visit visit);

        @Update("DELETE FROM visits WHERE site = #{gone}; UPDATE visits SET pages = pages + 1 WHERE site = #{busy}")
        void both(@Param("gone") int gone, @Param("busy") long busy);

        @Select(
                "SELECT site || ':' || pages FROM visits WHERE (#{site,jdbcType=INTEGER} IS NULL OR site = #{site,jdbcType=INTEGER}) ORDER BY id")
        List<String> list(@Param("site") Integer site);
    }

    @BeforeAll
    static void createTables(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE visits (site int, id bigserial, pages int DEFAULT 0, PRIMARY KEY (site, id))",
                "SELECT create_distributed_table('visits', 'site')",
                "CREATE TABLE carts (owner uuid, item text, amount int, PRIMARY KEY (owner, item))",
                "SELECT create_distributed_table('carts', 'owner')");
    }

    @Test
    void myBatis() {
        ShardfoldDataSource source = new ShardfoldDataSource();
        source.setUrl(cluster.url());
        Configuration configuration = new Configuration(new Environment("test", new JdbcTransactionFactory(), source));
        configuration.addMapper(Visits.class);
        var sessions = new SqlSessionFactoryBuilder().build(configuration);

        List<Visit> batch = Stream.of(5, 1, 4, 2, 3).map(Visit::new).toList();
        try (SqlSession session = sessions.openSession(ExecutorType.BATCH)) {
            batch.forEach(session.getMapper(Visits.class)::add);
            session.commit();
        }
        assertThat(batch).extracting(visit -> visit.id).containsExactly(1L, 2L, 3L, 4L, 5L);

        try (SqlSession session = sessions.openSession(true)) {
            Visits visits = session.getMapper(Visits.class);
            Visit last = new Visit(6);
            visits.addAndAsk(last);
            visits.both(1, 2);
            assertThat(last.id).isEqualTo(6);
            assertThat(visits.list(2)).containsExactly("2:1");
            assertThat(visits.list(null)).containsExactly("5:0", "4:0", "2:1", "3:0", "6:0");
        }
    }

    @Test
    void jooq() {
        System.setProperty("org.jooq.no-logo", "true");
        System.setProperty("org.jooq.no-tips", "true");
        var carts = table(name("carts"));
        Field<UUID> owner = field(name("owner"), UUID.class);
        Field<String> item = field(name("item"), String.class);
        Field<Integer> amount = field(name("amount"), int.class);
        List<UUID> owners = IntStream.range(0, 6).mapToObj(i -> new UUID(0, i)).toList();
        try (CloseableDSLContext sql = DSL.using(cluster.url())) {
            assertThat(sql.dialect().family()).isEqualTo(SQLDialect.POSTGRES);
            sql.batch(owners.stream()
                            .map(each ->
                                    sql.insertInto(carts, owner, item, amount).values(each, "tea", 1))
                            .toList())
                    .execute();
            sql.transaction(transaction -> {
                var returned = transaction
                        .dsl()
                        .insertInto(carts, owner, item, amount)
                        .values(owners.get(3), "tea", 2)
                        .values(owners.get(0), "jam", 3)
                        .onConflict(owner, item)
                        .doUpdate()
                        .set(amount, DSL.excluded(amount))
                        .returningResult(item, amount)
                        .fetch();
                assertThat(returned.map(row -> row.value1() + row.value2())).containsExactly("tea2", "jam3");
            });

            assertThat(sql.select(item, count()).from(carts).groupBy(item).fetchMap(item, count()))
                    .isEqualTo(Map.of("jam", 1, "tea", 6));
            assertThat(sql.select(owner)
                            .from(carts)
                            .orderBy(amount.desc(), owner)
                            .offset(1)
                            .limit(2)
                            .fetch(owner))
                    .containsExactly(owners.get(3), owners.get(0));
            var nested = multiset(
                    select(item).from(carts).where(owner.eq(owners.get(0))).orderBy(item));
            assertThat(sql.select(nested).fetchSingle(nested).getValues(item)).containsExactly("jam", "tea");
        }
    }
}
