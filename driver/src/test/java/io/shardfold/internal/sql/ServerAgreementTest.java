package io.shardfold.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.Keywords;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** PostgreSQL is the judge of what our lexer and parser make of a text. */
class ServerAgreementTest {
    private static TestCluster cluster;
    private static Connection server;

    private final Random random = new Random(1);

    @BeforeAll
    static void connect() throws SQLException {
        cluster = TestCluster.builder().nodes(0).unattached().start();
        server = cluster.home().connect();
    }

    @AfterAll
    static void close() throws SQLException {
        server.close();
        cluster.close();
    }

    @Test
    void theServerParsesOurSampleOfTheGrammar() throws SQLException {
        for (String sql : Grammar.statements(cluster.home().server().majorVersion())) {
            // The whole text is parsed before the division runs.
            String block = "DO $x$ BEGIN EXECUTE $y$SELECT 1/0; " + sql + "$y$; END $x$";
            SQLException error = catchThrowableOfType(SQLException.class, () -> Jdbc.execute(server, block));
            assertThat(error.getSQLState()).as("%s: %s", sql, error).isEqualTo("22012");
        }
    }

    @Test
    void keywordsCanBeNamesWhereTheServerAllowsIt() throws SQLException {
        String keywords = "SELECT word, catcode, barelabel::int FROM pg_get_keywords() WHERE word <> 'system_user'";
        for (String row : Jdbc.rows(server, keywords)) {
            String[] fields = row.split("\\|", -1);
            Token word = Lexer.lex(fields[0]).get(0);
            assertThat(Keywords.isIdentifier(word)).as(row).isEqualTo("UC".contains(fields[1]));
            assertThat(Keywords.isBareLabel(word)).as(row).isEqualTo(fields[2].equals("1"));
            if (Keywords.isIdentifier(word)) {
                Tree tree = Source.canonical(
                                "SELECT @, @.@ FROM @ AS @ WHERE @ = (@) ORDER BY @".replace("@", fields[0]))
                        .tree();
                assertThat(Walk.all(tree, Expr.Name.class)).as(row).hasSize(5);
            }
            if (Keywords.isBareLabel(word)) {
                Query query = (Query)
                        Source.canonical("SELECT 1 " + fields[0] + " FROM t").tree();
                assertThat(((Query.Select) query.body()).items().get(0).alias()).isEqualTo(fields[0]);
            }
        }
    }

    @Test
    void stringsDecodeAsOnTheServer() throws SQLException {
        int valid = 0;
        for (int i = 0; i < 1500; i++) {
            StringBuilder sql = new StringBuilder(pick("'|E'|e'|U&'"));
            for (int pieces = random.nextInt(5); pieces > 0; pieces--) {
                sql.append(
                        pick(
                                "a|é|''|\\|\\\\|\\n|\\x4|1|\\101|\\303\\251|\\u00e9|\\uD83D\\uDE00|\\0041|\\+01F600|!0041|'\n'|' -- '\n'|--|/*"));
            }
            String text = sql.append(pick("'|'|' UESCAPE '!'")).toString();
            List<Token> tokens = Lexer.lex(text);
            String ours = tokens.size() == 1 && tokens.get(0).kind() == Token.Kind.STRING
                    ? tokens.get(0).value()
                    : null;
            assertThat(ours).as(text).isEqualTo(valueOnServer(text));
            valid += ours == null ? 0 : 1;
        }
        assertThat(valid).isGreaterThan(500);
    }

    @Test
    void namesFoldAndShrinkAsOnTheServer() throws SQLException {
        for (String name : List.of(
                "ÄB$c",
                "\"A\"\"b\"",
                "U&\"d!0061t\" UESCAPE '!'",
                "X".repeat(70),
                "é".repeat(40),
                "\"a" + "😀".repeat(20) + '"')) {
            String sql = "SELECT json_object_keys(to_json(t)) FROM (SELECT 1 AS " + name + ") t";
            assertThat(Lexer.lex(name)).map(Token::value).containsExactly(Jdbc.value(server, sql));
        }
    }

    @Test
    void everySystemViewMeansTheSameWithOurTreeMadeExplicit() throws SQLException {
        // A view with a column of a pseudo-type cannot be created again.
        List<String> views = Jdbc.rows(server, """
                SELECT pg_get_viewdef(oid, true) FROM pg_class c WHERE relkind = 'v' AND relpersistence = 'p'
                AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND atttypid = 'anyarray'::regtype)""");
        assertThat(views).hasSizeGreaterThan(100);
        for (String view : views) {
            String sql = Source.split(view, false).get(0).canonical();
            assertThat(meaning(parenthesized(sql))).isEqualTo(meaning(sql));
        }
        for (String view : Jdbc.rows(server, "SELECT definition FROM pg_views")) {
            assertThat(Source.split(view, false).get(0).tree()).isInstanceOf(Query.class);
        }
    }

    @Test
    void operatorsBindAsOnTheServer() throws SQLException {
        // With every operator defined on booleans, any mixture of them has a meaning.
        Jdbc.execute(server, """
                CREATE FUNCTION two(bool, bool) RETURNS bool RETURN true;
                CREATE FUNCTION one(bool) RETURNS bool RETURN true""");
        for (String operator : List.of("+", "-", "*", "%", "^", "->>", "~~", "!~~")) {
            Jdbc.execute(server, "CREATE OPERATOR " + operator + " (leftarg = bool, rightarg = bool, function = two)");
        }
        for (String operator : List.of("-", "@")) {
            Jdbc.execute(server, "CREATE OPERATOR " + operator + " (rightarg = bool, function = one)");
        }
        int compared = 0;
        for (int i = 0; i < 500; i++) {
            String sql = "SELECT " + randomExpression() + " AS x FROM (SELECT true) t (a)";
            String meaning;
            try {
                meaning = meaning(sql);
            } catch (SQLException invalid) {
                assertThat(invalid.getSQLState()).as(sql).isEqualTo("42601");
                continue;
            }
            assertThat(meaning(parenthesized(sql))).as(sql).isEqualTo(meaning);
            compared++;
        }
        assertThat(compared).isGreaterThan(300);
    }

    private String randomExpression() {
        List<String> words = new ArrayList<>();
        for (int operands = 2 + random.nextInt(4); operands > 0; operands--) {
            words.add(
                    pick("||||NOT|-|@") + " a "
                            + pick(
                                    "||||||::bool|IS NULL|NOTNULL|IS NOT TRUE|IN (a)|NOT IN (SELECT a)|= ANY (SELECT a)|+ ALL (SELECT a)"));
            words.add(pick(
                    "AND|OR|=|<|+|-|*|%|^|->>|LIKE|NOT LIKE|IS DISTINCT FROM|BETWEEN a = a AND|OPERATOR(public.*)"));
        }
        return String.join(" ", words.subList(0, words.size() - 1));
    }

    /** Puts parentheses around each operation, so that the text can be read only as our tree reads it. */
    private static String parenthesized(String sql) throws SQLException {
        Splice splice = new Splice(sql);
        Tree tree = Source.canonical(sql).tree();
        List<Expr.Operation> rows = Walk.all(tree, Query.Values.class).stream()
                .flatMap(values -> values.rows().stream())
                .toList();
        for (Expr expr : Walk.all(tree, Expr.class)) {
            if (!(expr instanceof Expr.Call
                    || expr instanceof Expr.Name
                    || expr instanceof Expr.Star
                    || rows.contains(expr)
                    || expr.span().in(sql).startsWith("VARIADIC"))) {
                splice.insert(expr.span().start(), "(").insert(expr.span().end(), ")");
            }
        }
        return splice.text();
    }

    private static String meaning(String query) throws SQLException {
        Jdbc.execute(server, "DROP VIEW IF EXISTS probe; CREATE TEMP VIEW probe AS " + query);
        return Jdbc.value(server, "SELECT pg_get_viewdef('probe')");
    }

    /** The text goes as a value, so that pgjdbc's own lexer has no say. */
    private static String valueOnServer(String constant) throws SQLException {
        Jdbc.execute(server, """
                CREATE OR REPLACE FUNCTION pg_temp.eval(constant text, OUT value text) LANGUAGE plpgsql AS $$
                BEGIN EXECUTE 'VALUES (' || constant || ')' INTO value; EXCEPTION WHEN OTHERS THEN NULL; END $$""");
        return Jdbc.rows(server, "SELECT value FROM pg_temp.eval(?) WHERE value IS NOT NULL", constant).stream()
                .findFirst()
                .orElse(null);
    }

    private String pick(String choices) {
        List<String> all = Arrays.asList(choices.split("\\|", -1));
        return all.get(random.nextInt(all.size()));
    }
}
