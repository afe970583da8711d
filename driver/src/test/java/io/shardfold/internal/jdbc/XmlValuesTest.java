package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLXML;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** The ways in for xml that a case file cannot take. */
@ShardfoldTest
class XmlValuesTest {
    private static final String DOCUMENT = "<?xml version=\"1.0\" encoding=\"UTF-8\"?><a/>";

    @Test
    void aParameterKeepsItsDeclaration(TestCluster cluster) throws SQLException {
        cluster.execute("CREATE TABLE letter (box int, body xml)", "SELECT create_distributed_table('letter', 'box')");
        try (Connection connection = cluster.connect();
                PreparedStatement insert =
                        connection.prepareStatement("INSERT INTO letter SELECT generate_series(1, 6), ?")) {
            SQLXML body = connection.createSQLXML();
            body.setString(DOCUMENT);
            insert.setSQLXML(1, body);
            insert.execute();
        }
        assertThat(cluster.rows("SELECT DISTINCT body::text FROM letter")).containsExactly(DOCUMENT);
    }

    @Test
    void aCopyByWayOfInsertKeepsTheDeclaration(TestCluster cluster) throws Exception {
        cluster.execute(
                "CREATE TABLE letter (box int, body xml)",
                "CREATE SEQUENCE boxes",
                "CREATE FUNCTION number() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.box := nextval(''boxes''); RETURN NEW; END'",
                "CREATE TRIGGER number BEFORE INSERT ON letter FOR EACH ROW EXECUTE FUNCTION number()",
                "SELECT create_distributed_table('letter', 'box')");
        try (Connection connection = cluster.connect()) {
            connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY letter FROM STDIN", new StringReader("0\t" + DOCUMENT + "\n"));
        }
        assertThat(cluster.rows("SELECT body::text FROM letter")).containsExactly(DOCUMENT);
    }
}
