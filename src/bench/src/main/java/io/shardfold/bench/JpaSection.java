package io.shardfold.bench;

import com.example.helpdesk.Helpdesk;
import com.example.helpdesk.HelpdeskApplication;
import com.example.helpdesk.Tenant;
import com.example.helpdesk.Tickets;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The Spring example's own code, on one server, on two nodes with its schema as it is, and on two without claims. */
final class JpaSection {
    private static final int TENANTS = 500;
    private static final int CUSTOMERS = 2_000;
    private static final int TICKETS = 5_000;

    private static final String ROWS = """
            INSERT INTO customer (id, tenant_id, email, name)
            SELECT 1000000 + n, n %% %1$d, n || '@example.com', 'customer ' || n FROM generate_series(0, %2$d - 1) n;
            INSERT INTO ticket (tenant_id, version, customer_id, priority_code, subject)
            SELECT n %% %1$d, 0, 1000000 + n %% %2$d, 'normal', 'ticket ' || n FROM generate_series(1, %3$d) n;
            CREATE INDEX ON ticket (tenant_id)""".formatted(TENANTS, CUSTOMERS, TICKETS);

    /** Each key is checked within its tenant, and the planner is told that it holds across tenants too. */
    private static final String WITHOUT_CLAIMS = """
            ALTER TABLE reply DROP CONSTRAINT reply_ticket_id_fkey, DROP CONSTRAINT reply_pkey;
            ALTER TABLE ticket DROP CONSTRAINT ticket_customer_id_fkey, DROP CONSTRAINT ticket_pkey;
            ALTER TABLE customer DROP CONSTRAINT customer_pkey, DROP CONSTRAINT customer_email_key;
            ALTER TABLE customer ADD UNIQUE (id, tenant_id), ADD UNIQUE (email, tenant_id);
            ALTER TABLE ticket ADD UNIQUE (id, tenant_id), ADD FOREIGN KEY (customer_id, tenant_id) REFERENCES customer (id, tenant_id);
            ALTER TABLE reply ADD UNIQUE (id, tenant_id), ADD FOREIGN KEY (ticket_id, tenant_id) REFERENCES ticket (id, tenant_id);
            ALTER TABLE customer ADD PRIMARY KEY (id) RELY NOT ENFORCED, ADD UNIQUE (email) RELY NOT ENFORCED;
            ALTER TABLE ticket ADD PRIMARY KEY (id) RELY NOT ENFORCED, ADD FOREIGN KEY (customer_id) REFERENCES customer RELY NOT ENFORCED;
            ALTER TABLE reply ADD PRIMARY KEY (id) RELY NOT ENFORCED, ADD FOREIGN KEY (ticket_id) REFERENCES ticket RELY NOT ENFORCED""";

    private static final String SHARD = """
            SELECT create_reference_table('priority'), create_distributed_table('customer', 'tenant_id'),
                   create_distributed_table('ticket', 'tenant_id'), create_distributed_table('reply', 'tenant_id')""";

    private record Application(Helpdesk helpdesk, Tickets tickets) {}

    private record UseCase(String name, BiConsumer<Application, SplittableRandom> body) {}

    /** Those that add rows come last, since the faster side would otherwise have more to read. */
    private static final List<UseCase> USE_CASES = List.of(
            new UseCase(
                    "list a tenant's tickets",
                    (on, random) -> Tenant.call(random.nextInt(TENANTS), on.helpdesk::inbox)),
            new UseCase("report on all tenants", (on, random) -> on.tickets.backlog()),
            new UseCase("lock and close a ticket", (on, random) -> forOne(random, 1, TICKETS, on.helpdesk::close)),
            new UseCase(
                    "reply to a ticket",
                    (on, random) -> forOne(random, 1, TICKETS, id -> on.helpdesk.reply(id, "thanks"))),
            new UseCase(
                    "open a ticket",
                    (on, random) ->
                            forOne(random, 0, CUSTOMERS, n -> on.helpdesk.open(n + "@example.com", "low", "help"))));

    private JpaSection() {}

    static Table measure(Race race) throws SQLException {
        Table table = new Table(
                "The JPA example",
                "Speed as a multiple of one PostgreSQL, with one client and two nodes. Each line is one transaction.",
                "Use case",
                "pgjdbc, per second",
                "With claims",
                "Without claims");
        try (TestCluster claimed = TestCluster.builder().nodes(2).start();
                TestCluster scoped = TestCluster.builder().nodes(2).start();
                ConfigurableApplicationContext plain = start(claimed.plain().url());
                ConfigurableApplicationContext withClaims = start(claimed.url());
                ConfigurableApplicationContext withoutClaims = start(scoped.url())) {
            claimed.plain().execute(ROWS, "VACUUM ANALYZE");
            claimed.execute(ROWS, SHARD, "VACUUM ANALYZE");
            scoped.execute(ROWS, WITHOUT_CLAIMS, SHARD, "VACUUM ANALYZE");
            List<Application> applications = Stream.of(plain, withClaims, withoutClaims)
                    .map(context -> new Application(context.getBean(Helpdesk.class), context.getBean(Tickets.class)))
                    .toList();
            if (applications.stream()
                            .map(on -> List.of(Tenant.call(7, on.helpdesk::inbox), on.tickets.backlog()))
                            .distinct()
                            .count()
                    > 1) {
                throw new SQLException("the application gives other answers than on one server");
            }
            for (UseCase useCase : USE_CASES) {
                double[] rates = race.ratesOn(useCase.body::accept, applications);
                table.add(
                        useCase.name,
                        Table.number(rates[0]),
                        Table.number(rates[1] / rates[0]),
                        Table.number(rates[2] / rates[0]));
            }
        }
        return table;
    }

    /** Works on one of some numbered tickets or customers, as its tenant. */
    private static void forOne(SplittableRandom random, int first, int count, IntConsumer work) {
        int number = first + random.nextInt(count);
        Tenant.run(number % TENANTS, () -> work.accept(number));
    }

    /** The application runs its own migrations. One server is spared the statement that names the tenant. */
    private static ConfigurableApplicationContext start(String url) {
        return SpringApplication.run(
                HelpdeskApplication.class,
                "--spring.datasource.url=" + url,
                "--helpdesk.name-tenant=" + url.startsWith("jdbc:shardfold:"),
                "--spring.main.register-shutdown-hook=false");
    }
}
