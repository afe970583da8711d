package io.shardfold.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.internal.sql.lex.LazyList;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceTest {
    @Test
    void splitsOnlyAtSemicolonsBetweenStatements() {
        List<String> statements = List.of(
                "SELECT ';', \";\", $a$;$$;$a$, E'\\';' /* ; /* ; */ ; */ -- ;\n",
                "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)",
                "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
                "BEGIN",
                "END");
        assertThat(Source.split(String.join("; ;", statements) + ";\n", false))
                .extracting(Source::text)
                .isEqualTo(statements);
    }

    @Test
    void textWithoutTokensIsOneEmptyStatement() {
        for (String sql : List.of("", " ; ", "-- nothing")) {
            assertThat(Source.split(sql, false)).extracting(Source::kind).containsExactly(Source.Kind.EMPTY);
        }
    }

    @Test
    void numbersTheParametersOfEachStatement() {
        List<Source> sources = Source.split("SELECT a=?, '?', j ??| ? -- ?\n; SELECT ?", true);
        assertThat(sources).extracting(Source::canonical).containsExactly("SELECT a=$1, '?', j ?| $2", " SELECT $1");
        assertThat(sources).extracting(Source::parameterCount).containsExactly(2, 1);
        assertThat(one("SELECT j ? 'a', j ?? 'b'").canonical()).isEqualTo("SELECT j ? 'a', j ? 'b'");
    }

    @Test
    void canonicalTextDoesNotDependOnStandardConformingStrings() {
        Source source =
                Source.split("SELECT'a\\';b', N'\\n', 'c'", false, false).get(0);
        assertThat(Source.canonical(source.canonical()).constants()).containsExactly("a';b", "\n", "c");
    }

    @Test
    void aRepeatedParameterTravelsOnce() {
        String canonical = "SELECT $3?'$1?', $1, $3";
        assertThat(NodeSql.of(canonical)).isEqualTo(new NodeSql("SELECT ? ??'$1?', ?, $1", List.of(3, 1)));
        assertThat(NodeSql.repeating(canonical).slots()).containsExactly(3, 1, 3);
        assertThat(Source.canonical(canonical).parameterCount()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            QUERY   | ((table t))
            QUERY   | WITH update AS (INSERT INTO t VALUES (1)), delete (a) AS (SELECT 1) SELECT 1 AS into
            DELETE  | WITH RECURSIVE r AS (SELECT 1) CYCLE a, b SET update USING insert DELETE FROM t
            MERGE   | /* select */ MERGE INTO t
            UTILITY | WITH w AS (SELECT 1) SELECT * INTO t FROM w
            UTILITY | PREPARE transaction AS SELECT 1
            SESSION | PREPARE TRANSACTION 'x'
            SESSION | set local a.b = 1
            EXPLAIN | EXPLAIN DELETE FROM t
            """)
    void tellsTheKindWithoutParsing(Source.Kind kind, String sql) {
        assertThat(one(sql).kind()).isEqualTo(kind);
    }

    @Test
    void statementsThatDifferInConstantsOfOneTypeShareAFingerprint() {
        String shape = one("SELECT 1, 'a', 1.5").fingerprint();
        assertThat(one("SELECT 2147483647, $$b$$, 1e3").fingerprint()).isEqualTo(shape);
        assertThat(List.of("SELECT 2147483648, 'a', 1.5", "SELECT -1, 'a', 1.5", "SELECT 1., 'a', 1.5"))
                .noneMatch(sql -> one(sql).fingerprint().equals(shape));
    }

    @Test
    void findsTheConstantBehindALiteral() throws SQLException {
        Source source = one("SELECT 'it''s', -(7), null, 9223372036854775808");
        assertThat(source.constants()).containsExactly("it's", 7L, new BigDecimal("9223372036854775808"));
        List<Expr.Literal> literals = Walk.all(source.tree(), Expr.Literal.class);
        assertThat(literals)
                .map(literal -> source.constantIndex(literal.span()))
                .containsExactly(0, 1, -1, 2);
        assertThat(literals.get(1).value()).isEqualTo("-7");
    }

    @Test
    void aSpliceLetsAnOuterEditBuildOnInnerOnes() {
        Splice splice = new Splice("a + b + c").replace(new Span(4, 5), "x").insert(9, "!");
        Span sum = new Span(0, 5);
        splice.replace(sum, "f(" + splice.text(sum) + ")");
        assertThat(splice.text()).isEqualTo("f(a + x) + c!");
        assertThat(splice.text(new Span(0, 1))).isEqualTo("a");
        assertThat(splice.text(new Span(4, 9))).isEqualTo("x + c!");
    }

    private static Source one(String sql) {
        return Source.split(sql, false).get(0);
    }

    @Test
    void aLongListOfRowsReadsAsAShortOneDoes() throws SQLException {
        int count = 9000;
        String sql = IntStream.range(0, count)
                .mapToObj(n -> n == 8000 ? "((SELECT 1), 'x')" : "(" + n + ", /* , */ E'\\'" + n + "'::text)")
                .collect(Collectors.joining(", ", "VALUES ", ""));
        Source source = Source.canonical(sql);
        List<Expr.Operation> rows = ((Query.Values) ((Query) source.tree()).body()).rows();

        assertThat(source.tokens()).isInstanceOf(LazyList.class).hasSize(8 * count + 1);
        assertThat(rows).isInstanceOf(LazyList.class).hasSize(count);
        Expr.Operation withSubquery = rows.get(8000);
        for (int n : List.of(8999, 0, 4095, 4096, 2000, 8001)) {
            assertThat(rows.get(n).span().in(sql)).startsWith("(" + n + ",").endsWith("::text)");
            assertThat(Walk.all(rows.get(n), Expr.Literal.class))
                    .extracting(Expr.Literal::value)
                    .containsExactly(String.valueOf(n), "'" + n);
        }
        assertThat(rows.get(8000)).isSameAs(withSubquery);
        assertThat(Walk.all(source.tree(), Expr.Subquery.class)).hasSize(1);
    }
}
