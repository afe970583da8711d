package io.shardfold.internal.sql.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParserTest {
    private static final long LARGE_STACK = 32 << 20;
    private static final long SMALL_STACK = 192 << 10;

    @ParameterizedTest
    @MethodSource("io.shardfold.internal.sql.Grammar#statements")
    void theSpanOfEachQueryParsesAloneToTheSameParts(String sql) throws SQLException {
        Tree whole = parse(sql);
        assertThat(whole.span().in(sql)).isEqualTo(sql);
        for (Tree part : Walk.all(whole, Tree.class)) {
            String text = part.span().in(sql);
            assertThat(expressionTexts(parse(text), text)).isEqualTo(expressionTexts(part, sql));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            id=1 AND j->>'a'='x' OR a=2      | OR(AND(=(id, 1), =(->>(j, 'a'), 'x')), =(a, 2))
            a AND (b AND c) AND NOT d ISNULL | AND(a, b, c, NOT(IS NULL(d)))
            a NOT IN (1, -2) = b             | =(NOT IN(a, 1, -2), b)
            a BETWEEN b AND c AND d          | AND(BETWEEN(a, b, c), d)
            (a) OPERATOR(pg_catalog.=) b     | =(a, b)
            a != SOME (b) IS NOT TRUE        | IS NOT TRUE(<> ANY(a, b))
            (a, b[1]) IS DISTINCT FROM (c).d | IS DISTINCT FROM(ROW(a, [](b, 1)), .d(c))
            -1::int                          | -(1::int)
            """)
    void namesOperatorsAsTheTreeDocuments(String sql, String expected) throws SQLException {
        assertThat(shape(Parser.expression(Source.canonical(sql).cursor()), sql))
                .isEqualTo(expected);
    }

    @Test
    void clausesAfterASetOperationBelongToAllOfIt() throws SQLException {
        String sql = "(SELECT 1) UNION SELECT 2 INTERSECT (SELECT 3) ORDER BY (1) DESC OFFSET 4 LIMIT 5";
        Query query = (Query) parse(sql);
        Query.SetOperation union = (Query.SetOperation) query.body();
        assertThat(union.left().span().in(sql)).isEqualTo("SELECT 1");
        assertThat(union.right().span().in(sql)).isEqualTo("SELECT 2 INTERSECT (SELECT 3)");
        assertThat(query.orderBy().get(0).span().in(sql)).isEqualTo("(1) DESC");
        assertThat(query.limit().span().in(sql)).isEqualTo("OFFSET 4 LIMIT 5");
    }

    @Test
    void spellsTypesOneWay() throws SQLException {
        Tree tree = parse("SELECT a::TIMESTAMP (3)  WITH TIME ZONE [], Interval '1' DAY, CAST(a AS S . \"T\"(1, 2))");
        assertThat(Walk.all(tree, Expr.Cast.class))
                .map(Expr.Cast::type)
                .containsExactly("timestamp(3) with time zone[]", "interval day", "s.\"T\"(1,2)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT 1 = 2 = 3", "SELECT (1", "SELECT 'a", "SELECT 1 /*", "SELECT 1 FROM (t)", "VACUUM"})
    void reportsSyntaxErrors(String sql) {
        assertFails(sql, "42601");
    }

    @Test
    void readsLongListsAndChains() throws SQLException {
        assertThat(literals("VALUES (0, 0)" + ", (1, 'a')".repeat(99_999))).isEqualTo(200_000);
        assertThat(literals("SELECT a IN (0" + ", 1".repeat(299_999) + ")")).isEqualTo(300_000);
        assertThat(literals("SELECT a" + " OR a = 1 AND b".repeat(30_000))).isEqualTo(30_000);
        assertThat(literals("SELECT a" + " + 1 - 2".repeat(30_000))).isEqualTo(60_000);
        assertThat(literals("SELECT 1" + " UNION ALL SELECT 1".repeat(1999))).isEqualTo(2000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            (                          | )
            ((SELECT                   | ) + a)
            (SELECT a FROM (SELECT     | ) t)
            f(                         | )
            trim(                      | )
            CASE WHEN a THEN           | END
            ARRAY[                     | ]
            (WITH w AS (SELECT         | ) TABLE w)
            """)
    void nestsDeeplyAndThenSaysSo(String open, String close) throws Exception {
        assertThat(literalsWithStack(LARGE_STACK, nested(open, close, 1000))).isEqualTo(1);
        assertThatThrownBy(() -> literalsWithStack(LARGE_STACK, nested(open, close, 20_000)))
                .hasMessageContaining("nests more than 5000 levels");
        assertFails(nested(open, close, 20_000), "54001");
    }

    @Test
    void needsLittleOfTheCallersStack() throws Exception {
        FutureTask<Tree> task = new FutureTask<>(() -> parse(nested("f(", ")", 1000)));
        new Thread(null, task, "parser", SMALL_STACK).start();
        assertThat(task.get()).isInstanceOf(Query.class);
    }

    /** The size of a frame depends on what the JIT has inlined, so a default stack gives no fixed depth. */
    private static int literalsWithStack(long bytes, String sql) throws Exception {
        FutureTask<Integer> task = new FutureTask<>(() -> literals(sql));
        new Thread(null, task, "parser", bytes).start();
        return task.get();
    }

    @Test
    void refusesATreeTooTallToWalk() {
        assertFails("SELECT 1" + " UNION SELECT 1".repeat(Parser.MAX_HEIGHT), "54001");
        assertFails("SELECT 1" + "::int".repeat(Parser.MAX_HEIGHT), "54001");
    }

    private static String nested(String open, String close, int levels) {
        return "SELECT " + (open + ' ').repeat(levels) + 1 + (' ' + close).repeat(levels);
    }

    private static int literals(String sql) throws SQLException {
        return Walk.all(parse(sql), Expr.Literal.class).size();
    }

    private static void assertFails(String sql, String state) {
        assertThatThrownBy(() -> parse(sql)).isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                .isEqualTo(state));
    }

    private static Tree parse(String sql) throws SQLException {
        return Source.canonical(sql).tree();
    }

    private static List<String> expressionTexts(Tree tree, String sql) {
        return Walk.all(tree, Expr.class).stream()
                .map(expr -> expr.span().in(sql))
                .toList();
    }

    private static String shape(Expr expr, String sql) {
        if (!(expr instanceof Expr.Operation operation)) {
            return expr.span().in(sql);
        }
        return operation.operands().stream()
                .map(operand -> shape(operand, sql))
                .collect(Collectors.joining(", ", operation.operator() + '(', ")"));
    }
}
