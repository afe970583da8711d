package io.shardfold.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.KeyKind;
import java.sql.Connection;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.List;
import java.util.Random;
import java.util.TimeZone;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The bucket that the driver finds for a parameter is that of the value which pgjdbc sends. */
@ShardfoldTest
class KeyParametersTest {
    private static final long THREE_CENTURIES = 300L * 365 * 24 * 3600;

    private static TestCluster cluster;

    @BeforeAll
    static void share(TestCluster shared) {
        cluster = shared;
    }

    @Test
    void datesAndTimesInAnyZone() throws SQLException {
        Random random = new Random(1);
        String[] zones = TimeZone.getAvailableIDs();
        try (Connection server = cluster.home().connect()) {
            for (int i = 0; i < 200; i++) {
                Instant instant = Instant.ofEpochSecond(
                        random.nextLong(-THREE_CENTURIES, THREE_CENTURIES), random.nextInt(1_000_000_000) | 1);
                Calendar zone = Calendar.getInstance(TimeZone.getTimeZone(zones[random.nextInt(zones.length)]));
                OffsetDateTime time = instant.atOffset(ZoneOffset.ofHours(random.nextInt(-12, 13)));
                Parameter stamp = RecordedParameters.inZone(Timestamp.from(instant), Types.TIMESTAMP, zone);

                assertAgree(server, KeyKind.TIMESTAMP, stamp);
                assertAgree(server, KeyKind.TIMESTAMPTZ, stamp);
                assertAgree(server, KeyKind.TIMESTAMP, RecordedParameters.ofObject(Timestamp.from(instant)));
                assertAgree(
                        server,
                        KeyKind.TIMESTAMP,
                        RecordedParameters.ofObject(time.toLocalDateTime(), Types.TIMESTAMP, -1));
                assertAgree(server, KeyKind.TIMESTAMPTZ, RecordedParameters.ofObject(time));
                assertAgree(server, KeyKind.DATE, RecordedParameters.ofObject(time.toLocalDate(), Types.DATE, -1));
                assertAgree(
                        server,
                        KeyKind.DATE,
                        RecordedParameters.inZone(new Date(instant.toEpochMilli()), Types.DATE, zone));
            }
            assertAgree(server, KeyKind.BYTEA, RecordedParameters.ofObject(new byte[] {0, -1}));
            assertAgree(server, KeyKind.CHAR, RecordedParameters.ofObject("a ", Types.CHAR, -1));
        }
    }

    @Test
    void aValueOfARelatedTypeIsLeftToTheServer() throws SQLException {
        LocalDateTime time = LocalDateTime.of(2024, 1, 2, 3, 4);
        assertThat(List.of(
                        KeyKind.TIMESTAMPTZ.bucket(
                                RecordedParameters.ofObject(time).value()),
                        KeyKind.TIMESTAMP.bucket(RecordedParameters.ofObject(time.atOffset(ZoneOffset.UTC))
                                .value()),
                        KeyKind.TIMESTAMP.bucket(RecordedParameters.ofObject(Timestamp.valueOf(time), Types.DATE, -1)
                                .value()),
                        KeyKind.TEXT.bucket(RecordedParameters.ofObject("a ", Types.CHAR, -1)
                                .value())))
                .containsOnly(KeyKind.UNKNOWN);
    }

    @Test
    void aKeyThatIsSetToAnotherTimeTakesItsRowAlong() throws SQLException {
        Oracle oracle = cluster.oracle();
        oracle.execute("CREATE TABLE tick (at timestamp PRIMARY KEY)", "SELECT create_distributed_table('tick', 'at')");
        LocalDateTime start = LocalDateTime.of(2024, 1, 2, 3, 4);
        oracle.assertSame("INSERT INTO tick VALUES (?)", start);
        for (int day = 0; day < 6; day++) {
            oracle.assertSame("UPDATE tick SET at = ? WHERE at = ?", start.plusDays(day + 1), start.plusDays(day));
        }
        oracle.assertSame("TABLE tick");
    }

    private static void assertAgree(Connection server, KeyKind kind, Parameter key) throws SQLException {
        try (PreparedStatement query = server.prepareStatement("SELECT " + kind.bucketSql("?"))) {
            key.bind(query, 1);
            ResultSet row = query.executeQuery();
            row.next();
            assertThat(kind.bucket(key.value())).as("%s as %s", key, kind).isEqualTo(row.getInt(1));
        }
    }
}
