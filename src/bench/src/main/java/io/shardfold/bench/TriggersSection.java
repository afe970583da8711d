package io.shardfold.bench;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.List;

/** Two common triggers: one that a node fires by itself, and one that needs home. */
final class TriggersSection {
    private static final int ROWS = 10_000;

    private static final String SCHEMA = """
            CREATE TABLE notes (id bigint PRIMARY KEY, version int NOT NULL, updated_at timestamptz);
            CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN NEW.updated_at := now(); RETURN NEW; END';
            CREATE TRIGGER touch BEFORE UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION touch();

            CREATE TABLE accounts (id bigint PRIMARY KEY, balance bigint NOT NULL);
            CREATE TABLE audit (id bigserial PRIMARY KEY, account bigint, was bigint, became bigint, at timestamptz DEFAULT now());
            CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN INSERT INTO audit (account, was, became) VALUES (NEW.id, OLD.balance, NEW.balance); RETURN NULL; END';
            CREATE TRIGGER audit AFTER UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION audit();

            INSERT INTO notes SELECT id, 0 FROM generate_series(0, %1$d - 1) id;
            INSERT INTO accounts SELECT id, id FROM generate_series(0, %1$d - 1) id""".formatted(ROWS);

    private static final String EDIT = "UPDATE notes SET version = version + 1 WHERE id = ?";
    private static final String CREDIT = "UPDATE accounts SET balance = balance + 1";

    private TriggersSection() {}

    static Table measure(Race race) throws SQLException {
        Table table = new Table(
                "Triggers",
                "Milliseconds an autocommit UPDATE of a table on two nodes.",
                "UPDATE",
                "pgjdbc",
                "Shardfold",
                "Speed");
        try (TestCluster cluster = TestCluster.builder().nodes(2).start()) {
            Oracle both = cluster.oracle();
            cluster.plain().execute(SCHEMA);
            cluster.execute(SCHEMA);
            both.execute("SELECT shardfold_distribute('id', 'notes', 'accounts')", "VACUUM ANALYZE");
            both.assertSame(EDIT + " RETURNING version, updated_at = now()", 7);
            both.assertSame(CREDIT);
            both.assertSame("SELECT account, was, became FROM audit");
            Operation edit = (connection, random) -> Operation.call(connection, EDIT, random.nextInt(ROWS));
            Operation credit = (connection, random) -> Operation.call(connection, CREDIT);
            addRow(
                    table,
                    "by key, with a BEFORE trigger that sets `updated_at`",
                    race.rates(edit, List.of(both.plain(), both.sharded())));
            addRow(
                    table,
                    "10,000 rows, with an AFTER trigger that writes a local audit table",
                    race.rates(credit, List.of(both.plain(), both.sharded())));
        }
        return table;
    }

    private static void addRow(Table table, String name, double[] rates) {
        table.add(name, Table.number(1e3 / rates[0]), Table.number(1e3 / rates[1]), Table.number(rates[1] / rates[0]));
    }
}
