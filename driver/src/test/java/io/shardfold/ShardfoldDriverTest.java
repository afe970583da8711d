package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.jdbc.Urls;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import javax.naming.spi.NamingManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardfoldDriverTest {
    private static final String URL = "jdbc:shardfold:postgresql://127.0.0.1:5432/shop";

    @Test
    void takesOnlyItsOwnUrls() throws SQLException {
        assertThat(DriverManager.getDriver(URL)).isInstanceOf(ShardfoldDriver.class);
        assertThat(new ShardfoldDriver().connect("jdbc:postgresql://127.0.0.1/shop", null))
                .isNull();
    }

    @Test
    void namesAMistakeWithoutRepeatingThePassword() {
        assertThatThrownBy(() -> DriverManager.getConnection("jdbc:shardfold://127.0.0.1/shop?password=secret"))
                .hasMessageContaining("jdbc:shardfold:postgresql://host:port/database")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> DriverManager.getConnection(URL + "?shardfold.maxStagedByte=1"))
                .hasMessageContaining("unknown property shardfold.maxStagedByte");
        assertThatThrownBy(() -> new ShardfoldDataSource().setProperty("shardfold.consistentReads", "maybe"))
                .hasMessageContaining("true or false");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "//127.0.0.1:1/shop?shardfold.maxStagedBytes=1;password=secret",
                "//127.0.0.1:1/shop?shardfold.busyPoll=true secret",
                "//127.0.0.1:1/shop?shardfold.busyPoll;password:secret",
                "//127.0.0.1:1/shop?sslmode=disable;password=secret",
                "//127.0.0.1:1/shop?connectTimeout=1?pasword=secret",
                "//127.0.0.1:1/shop?user=ada,password=secret",
                "//127.0.0.1:1/shop?user=adapassword=secret",
                "//127.0.0.1:1/shop?options=-c%20work_mem=1MB;password=secret",
                "//127.0.0.1:1/shop&password=secret",
                "//127.0.0.1:1;password=secret/shop",
                "//127.0.0.1:1?password=secret",
                "//127.0.0.1:1/shop/?password=secret",
                "//ada:secret@127.0.0.1/shop",
                "//ada:secret@127.0.0.1:1/shop",
                "/127.0.0.1:1/shop?password=secret"
            })
    void aMistypedUrlIsRefusedBeforeAnybodyCanRepeatItsPassword(String rest) {
        StringWriter told = new StringWriter();
        Logger log = Logger.getLogger("org.postgresql");
        ByteArrayOutputStream logged = new ByteArrayOutputStream();
        StreamHandler handler = new StreamHandler(logged, new SimpleFormatter());
        log.addHandler(handler);
        try {
            assertThatThrownBy(() -> DriverManager.getConnection("jdbc:shardfold:postgresql:" + rest))
                    .hasMessageContaining("Hint:")
                    .satisfies(error -> error.printStackTrace(new PrintWriter(told)));
        } finally {
            log.removeHandler(handler);
            handler.flush();
        }
        assertThat(told + logged.toString(StandardCharsets.UTF_8)).doesNotContain("secret");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "shop",
                "//",
                "///shop",
                "//a,b:5433/shop",
                "//[::1]:5433,[::1]/",
                "//a/shop?password=x;y=z@/&user=CN=ada,O=shop&options=-c%20app.password=x"
            })
    void takesTheUrlsThatPgjdbcDoes(String rest) throws SQLException {
        assertThat(Urls.properties("jdbc:shardfold:postgresql:" + rest, new Properties()))
                .isEqualTo(org.postgresql.Driver.parseURL("jdbc:postgresql:" + rest, null));
    }

    @Test
    void listsItsPropertiesAndPgjdbcs() throws SQLException {
        assertThat(new ShardfoldDriver().getPropertyInfo(URL + "?shardfold.maxStagedRows=5&ssl=true", null))
                .extracting(info -> info.name + "=" + info.value)
                .contains("shardfold.maxStagedRows=5", "shardfold.consistentReads=true", "ssl=true");
    }

    @Test
    void aDataSourceKeepsItsPropertiesThroughJndiAndSerialization() throws Exception {
        ShardfoldDataSource source = new ShardfoldDataSource();
        source.setUrl(URL + "?shardfold.maxStagedRows=5");
        source.setConsistentReads(true);
        source.setApplicationName("till");
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(source);

        for (Object copy : List.of(
                NamingManager.getObjectInstance(source.getReference(), null, null, null),
                new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject())) {
            assertThat(((ShardfoldDataSource) copy).getURL())
                    .startsWith(URL)
                    .contains("ApplicationName=till", "shardfold.maxStagedRows=5", "shardfold.consistentReads=true");
        }
    }

    @Test
    void passesEverythingThroughUntilANodeIsAdded() throws SQLException {
        try (TestCluster cluster = TestCluster.builder().nodes(1).unattached().start();
                Connection connection = cluster.connect()) {
            Jdbc.execute(
                    connection,
                    "CREATE TABLE plain (id serial, name text); INSERT INTO plain (name) VALUES ('a'), ('b')");
            try (PreparedStatement rename = connection.prepareStatement("UPDATE plain SET name = 'c' WHERE id = ?")) {
                rename.setInt(1, 2);
                rename.addBatch();
                assertThat(rename.executeBatch()).containsExactly(1);
            }
            assertThat(cluster.home().rows("SELECT * FROM plain ORDER BY id")).containsExactly("1|a", "2|c");
            assertThat(Jdbc.value(connection, "SELECT to_regnamespace('shardfold')"))
                    .isEqualTo("NULL");
            assertThat(connection.isWrapperFor(org.postgresql.jdbc.PgConnection.class))
                    .isTrue();
        }
    }
}
