package io.shardfold.internal.sql.plpgsql;

import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The body of a routine or a DO block.
 *
 * @param start the offset of its outermost block, which options may come before; -1 in SQL
 * @param statements all SQL in it, without INTO, and each expression as a SELECT
 * @param assigned the variables that it may set or declares, and their fields as {@code row.field}
 * @param passed the variables that it gives to procedures, which may set them
 * @param returned the expressions of its RETURN statements
 */
public record Program(
        Instruction.Block block,
        int start,
        Conflict conflict,
        List<String> statements,
        Set<String> assigned,
        Set<String> passed,
        List<String> returned,
        boolean handlesErrors,
        boolean endsTransactions) {

    /** What a name means that could be both a variable and a column. */
    public enum Conflict {
        ERROR,
        USE_VARIABLE,
        USE_COLUMN
    }

    /** The language is {@code plpgsql} or {@code sql}. */
    public static Program parse(String language, String text) throws SQLException {
        return language.equals("sql") ? ofSql(text) : new PlpgsqlParser(text).program();
    }

    /** Whether it is in SQL, where the last statement gives the result. */
    public boolean isSql() {
        return start < 0;
    }

    public static boolean canParse(String language) {
        return language.equals("sql") || language.equals("plpgsql");
    }

    /** The last statement gives the result, as RETURN QUERY would. */
    private static Program ofSql(String text) {
        TokenCursor in = new TokenCursor(text, Lexer.lex(text));
        boolean atomic = in.accept("begin", "atomic");
        List<String> statements = new ArrayList<>();
        while (!in.atEnd() && !(atomic && in.at("end"))) {
            String verb = in.accept("return") ? "SELECT " : "";
            int start = in.offset();
            in.skipTo(";");
            if (in.offset() > start) {
                statements.add(verb + in.textFrom(start));
            }
            in.next();
        }
        List<Instruction.Line> lines = new ArrayList<>();
        for (String sql : statements) {
            boolean last = lines.size() == statements.size() - 1;
            lines.add(new Instruction.Line(
                    lines.size() + 1,
                    "",
                    last ? new Instruction.ReturnQuery(new Instruction.Static(sql)) : new Instruction.Perform(sql)));
        }
        return new Program(
                new Instruction.Block(null, List.of(), lines, List.of()),
                -1,
                Conflict.USE_COLUMN,
                statements,
                Set.of(),
                Set.of(),
                List.of(),
                false,
                false);
    }
}
