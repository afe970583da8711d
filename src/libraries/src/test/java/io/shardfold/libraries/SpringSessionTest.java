package io.shardfold.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.session.FindByIndexNameSessionRepository;
import org.springframework.session.Session;
import org.springframework.session.jdbc.JdbcIndexedSessionRepository;
import org.springframework.session.jdbc.PostgreSqlJdbcIndexedSessionRepositoryCustomizer;
import org.springframework.transaction.support.TransactionTemplate;

class SpringSessionTest extends StockSchemaTest {
    private static final int SESSIONS = 20;

    @Override
    void createSchema(DataSource source) {
        new ResourceDatabasePopulator(new ClassPathResource("org/springframework/session/jdbc/schema-postgresql.sql"))
                .execute(source);
    }

    @Override
    String distribution() {
        return """
                SELECT create_distributed_table('spring_session', 'primary_id'),
                    create_distributed_table('spring_session_attributes', 'session_primary_id')""";
    }

    @Override
    List<String> work(DataSource source, String round) {
        JdbcTemplate jdbc = new JdbcTemplate(source);
        JdbcIndexedSessionRepository sessions = new JdbcIndexedSessionRepository(
                jdbc, new TransactionTemplate(new DataSourceTransactionManager(source)));
        List<String> seen = new ArrayList<>(visit(sessions, round));
        new PostgreSqlJdbcIndexedSessionRepositoryCustomizer().customize(sessions);
        seen.addAll(visit(sessions, round + " with upserts"));
        sessions.cleanUpExpiredSessions();
        seen.addAll(jdbc.queryForList("""
                SELECT concat_ws(' ', principal_name, attribute_name, count(*))
                FROM spring_session FULL JOIN spring_session_attributes ON session_primary_id = primary_id
                GROUP BY principal_name, attribute_name ORDER BY 1""", String.class));
        return seen;
    }

    /** Each visitor logs in and fills a cart. Some then log out, and some let their session expire. */
    private static <S extends Session> List<String> visit(FindByIndexNameSessionRepository<S> sessions, String user) {
        for (int visitor = 0; visitor < SESSIONS; visitor++) {
            S created = sessions.createSession();
            created.setAttribute("cart", 0);
            created.setAttribute("flash", "welcome");
            sessions.save(created);

            S session = sessions.findById(created.getId());
            session.changeSessionId();
            session.setAttribute(FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME, user);
            session.setAttribute("cart", visitor);
            session.removeAttribute("flash");
            if (visitor % 5 == 1) {
                session.setLastAccessedTime(Instant.EPOCH);
            }
            sessions.save(session);
            assertThat(sessions.findById(created.getId())).isNull();
            if (visitor % 5 == 2) {
                sessions.deleteById(session.getId());
            }
        }
        List<String> found = sessions.findByPrincipalName(user).values().stream()
                .map(session -> session.getAttribute("cart") + " " + new TreeSet<>(session.getAttributeNames()))
                .sorted()
                .toList();
        assertThat(found).hasSize(SESSIONS * 4 / 5);
        return found;
    }
}
