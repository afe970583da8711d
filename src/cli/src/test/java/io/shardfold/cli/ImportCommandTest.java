package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@ShardfoldTest
class ImportCommandTest {
    private static final String HEADER = "id,full_name,amount,joined\n";
    private static final String CLEAN = HEADER + "1,Zoë,1234.50,2024-02-01\n2,\"Smith, J\",,2024-12-25\n";
    private static final List<String> LOADED = List.of("1|Zoë|1234.50|2024-02-01", "2|Smith, J|NULL|2024-12-25");

    private static TestCluster cluster;

    @TempDir
    private Path folder;

    @BeforeAll
    static void createTable(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE people (id int PRIMARY KEY, full_name text, amount numeric(9, 2), joined date)",
                "SELECT create_distributed_table('people', 'id')",
                "CREATE VIEW names AS SELECT id, full_name AS name FROM people");
    }

    @BeforeEach
    void empty() throws SQLException {
        cluster.execute("DELETE FROM people");
    }

    static Stream<String> sameRows() {
        return Stream.of(
                CLEAN,
                "\uFEFF" + CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r").strip(),
                "\"Members\" of 2024\n\n" + CLEAN + "\n  \n,,,\n",
                "sep=;\nID;Full Name;Amount;Joined;\n1;Zoë;1234.5;2024/02/01;\n;;;;\n2;Smith, J;;25 Dec 2024;\n",
                "joined\tamount\tfull_name\tid\tnote\n2024-02-01\t1.2345e3\t Zoë \t1.0\tx\n2024-12-25\t\tSmith, J\t2\ty\n",
                "\"id\",\"full_name\",\"amount\",\"joined\"\n\"1\",\"Zoë\",\"1,234.50\",\"2024-02-01\"\n\"2\",\"Smith, J\",\"\",\"2024-12-25\"");
    }

    @ParameterizedTest
    @MethodSource("sameRows")
    void filesAsPeopleSaveThemLoadLikeCleanOnes(String text) throws Exception {
        assertThat(load(text).ok()).isEqualTo("Imported 2 rows into people.\n");
        assertThat(people()).isEqualTo(LOADED);
    }

    static Stream<Arguments> rejected() {
        return Stream.of(
                arguments("", "is empty"),
                arguments("1,Ada,1,2024-01-01\n2,amount,1,2024-01-01\n", "has no header"),
                arguments("id,ful_name,amount,joined\n", "no column ful_name, and the file has no full_name"),
                arguments("id,ID,amount\n", "names id twice"),
                arguments(CLEAN + "3,Al,\"12,5\",\n", "line 4: \"12,5\" in column amount depends on the decimal mark"),
                arguments(CLEAN + "3.000,Al,,\n", "depends on the decimal mark"),
                arguments(CLEAN + "3,Al,,01/02/2024\n", "--date-order"),
                arguments(CLEAN + "3,Al,,45323\n", "serial number"),
                arguments(CLEAN + "3.5,Al,,\n", "not a whole number"),
                arguments(CLEAN + "Total,,1234.50,\n", "line 4: \"Total\" in column id is not a number"),
                arguments(CLEAN + "3,Al\n", "line 4: the row ends before column amount"),
                arguments(CLEAN + "3,Al,1,2024-01-01,5\n", "has no heading"),
                arguments(CLEAN + "3,\"Al,,\n", "line 4: a quote is not closed"),
                arguments(
                        "Title\n" + CLEAN + "3,\"two\nlines\",,\n1,Again,,\n4,Bo,,\n", "line 7: ERROR: duplicate key"));
    }

    @ParameterizedTest
    @MethodSource("rejected")
    void aBadFileLoadsNothingAndNamesTheCause(String text, String message) throws Exception {
        assertThat(load(text).failure()).contains(message);
        assertThat(people()).isEmpty();
    }

    @Test
    void optionsSettleWhatIsAmbiguous() throws Exception {
        String text = "id;full_name;amount;joined\n1;Zoë;1.234,5;01.02.2024\n2;Smith, J;n/a;25.12.2024\n";
        load(text, "--decimal", "comma", "--date-order", "dmy", "--null", "n/a").ok();
        assertThat(people()).isEqualTo(LOADED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"numeric(12, 2)", "numeric(12)", "price", "money"})
    void aPointBeforeDigitsThatWouldBeRoundedAwayMayGroupThousands(String type) throws Exception {
        cluster.execute(
                "DROP TABLE IF EXISTS sums",
                "DROP DOMAIN IF EXISTS cents CASCADE",
                "CREATE DOMAIN cents AS numeric(12, 2)",
                "CREATE DOMAIN price AS cents",
                "CREATE TABLE sums (id int, amount " + type + ", weight numeric(6, 3))");
        Path file = folder.resolve("sums.csv");
        for (String amount : List.of("1.234", "12.000", "-999.500")) {
            Files.writeString(file, "id;amount\n1;" + amount + "\n");
            assertThat(Run.on(cluster, "import", "sums", file.toString()).failure())
                    .contains("line 2", amount, "--decimal");
        }
        Run.on(cluster, "import", "sums", file.toString(), "--decimal", "comma").ok();
        Files.writeString(file, "id;amount;weight\n2;1234.000;1.234\n3;0.999;\n");
        Run.on(cluster, "import", "sums", file.toString()).ok();
        assertThat(cluster.rows("SELECT amount::numeric(12, 2), weight FROM sums ORDER BY id"))
                .containsExactly("-999500.00|NULL", "1234.00|1.234", "1.00|NULL");
    }

    @Test
    void textThatOnlyLooksOrdinaryIsKeptAndPointedOut() throws Exception {
        assertThat(load("id,full_name\n1,Zoe\u0308\n").err()).contains("detached accents, first on line 2");
        assertThat(cluster.value("SELECT length(full_name) FROM people")).isEqualTo("4");
    }

    @Test
    void anotherEncodingNeedsAMarkOrAnOption() throws Exception {
        Path file = Files.writeString(folder.resolve("latin.csv"), CLEAN, StandardCharsets.ISO_8859_1);
        assertThat(Run.on(cluster, "import", "people", file.toString()).failure())
                .contains("--encoding");
        Run.on(cluster, "import", "people", file.toString(), "--encoding", "windows-1252")
                .ok();
        assertThat(people()).isEqualTo(LOADED);

        empty();
        Files.writeString(file, CLEAN, StandardCharsets.UTF_16);
        Run.on(cluster, "import", "people", file.toString()).ok();
        assertThat(people()).isEqualTo(LOADED);
    }

    @Test
    void loadsManyBatchesIntoAView() throws Exception {
        String rows = IntStream.range(0, 12_000).mapToObj(i -> i + ",\"\"\n").collect(Collectors.joining());
        Path file = Files.writeString(folder.resolve("names.csv"), "id,name\n" + rows);
        assertThat(Run.on(cluster, "import", "names", file.toString(), "--json").ok())
                .contains("\"rows\":12000");
        assertThat(cluster.value("SELECT count(*) FROM people WHERE full_name = ''"))
                .isEqualTo("12000");
    }

    @Test
    void namesAMissingFileOrTable() throws Exception {
        assertThat(Run.on(cluster, "import", "people", folder.resolve("no.csv").toString())
                        .failure())
                .contains("no file");
        Path file = Files.writeString(folder.resolve("a.csv"), CLEAN);
        assertThat(Run.on(cluster, "import", "nobody", file.toString()).failure())
                .contains("\"nobody\" does not exist");
    }

    private Run load(String text, String... options) throws IOException {
        Path file = Files.writeString(folder.resolve("people.csv"), text);
        return Run.on(
                cluster,
                Stream.concat(Stream.of("import", "people", file.toString()), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static List<String> people() throws SQLException {
        return cluster.rows("TABLE people ORDER BY id");
    }
}
