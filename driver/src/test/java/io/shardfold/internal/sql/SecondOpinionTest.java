package io.shardfold.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.CaseScript;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.sf.jsqlparser.parser.CCJSqlParserUtil;
import net.sf.jsqlparser.parser.ParseException;
import net.sf.jsqlparser.util.TablesNamesFinder;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** A table that our parser overlooks would be read on the wrong server, so JSqlParser looks for them too. */
class SecondOpinionTest {
    @Test
    void bothParsersFindTheSameTables() throws IOException, SQLException {
        SoftAssertions differences = new SoftAssertions();
        int compared = 0;
        for (Source statement : statementsOfGoldenPlans()) {
            Optional<Set<String>> theirs = theirTables(statement.text());
            if (theirs.isPresent() && !writesToSubscript(statement.tree())) {
                compared++;
                differences
                        .assertThat(ourTables(statement.tree()))
                        .as(statement.text())
                        .isEqualTo(theirs.get());
            }
        }
        differences.assertAll();
        assertThat(compared).isGreaterThan(500);
    }

    private static List<Source> statementsOfGoldenPlans() throws IOException {
        List<Source> statements = new ArrayList<>();
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/plans"))) {
            for (Path file : files.sorted().toList()) {
                CaseScript.parse(Files.readString(file)).cases().stream()
                        .flatMap(each -> each.steps().stream())
                        .map(step -> Source.canonical(step.sql()))
                        .filter(sql ->
                                sql.kind() == Source.Kind.QUERY || sql.kind().isWrite())
                        .forEach(statements::add);
            }
        }
        return statements;
    }

    /** JSqlParser does not look for tables there. */
    private static boolean writesToSubscript(Tree tree) {
        return tree instanceof Write.Insert insert && insert.columns().stream().anyMatch(Write.Target::partial);
    }

    /** JSqlParser leaves out every name that a WITH entry has. */
    private static Set<String> ourTables(Tree tree) {
        Set<String> names = new TreeSet<>();
        Walk.all(tree, From.Table.class).forEach(table -> names.add(fold(String.join(".", table.name()))));
        Walk.all(tree, Query.Cte.class).forEach(cte -> names.remove(fold(cte.name())));
        return names;
    }

    /** Empty if JSqlParser cannot read the statement, or its search fails on what it has read. */
    private static Optional<Set<String>> theirTables(String sql) {
        try {
            return Optional.of(new TablesNamesFinder<Void>()
                    .getTables(CCJSqlParserUtil.newParser(sql).Statement()).stream()
                            .map(SecondOpinionTest::fold)
                            .collect(Collectors.toSet()));
        } catch (ParseException | RuntimeException unread) {
            return Optional.empty();
        }
    }

    private static String fold(String name) {
        return name.replace("\"", "").toLowerCase(Locale.ROOT);
    }
}
