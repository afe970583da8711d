package io.shardfold.harness;

import java.util.List;
import java.util.regex.Pattern;

/** The little that the harness needs to know about SQL. It shares no code with the driver that it judges. */
final class SqlText {
    private static final Pattern OPAQUE = Pattern.compile(
            "(?s)--[^\\n]*|/\\*.*?\\*/|\\b[eE]'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*'|\"[^\"]*\"|(\\$[A-Za-z_]*\\$).*?\\1");
    private static final Pattern OPEN_QUOTE = Pattern.compile("'|\\$[A-Za-z_]*\\$");
    private static final Pattern ORDER_BY = Pattern.compile("(?i)\\bORDER\\s+BY\\b");
    private static final Pattern ADMIN_CALL = Pattern.compile(
            "(?i)\\s*SELECT\\s+(\\*\\s+FROM\\s+)?(create_distributed_|create_reference_|undistribute_|run_command_on_|shardfold_)");
    private static final Pattern NEW_ROLE = Pattern.compile("(?i)\\bCREATE\\s+(?:ROLE|USER)\\s+(\"[^\"]+\"|\\w+)");
    private static final Pattern NEW_RELATION = Pattern.compile(
            "(?i)\\bCREATE\\s+(?:OR\\s+REPLACE\\s+)?(?:TABLE|VIEW)\\s+(?:IF\\s+NOT\\s+EXISTS\\s+)?(?:\\S+?\\.)?\"?(\\w+)");

    private SqlText() {}

    /** Whether the outermost query has an ORDER BY. */
    static boolean isOrdered(String sql) {
        StringBuilder outermost = new StringBuilder();
        int depth = 0;
        String code = code(sql);
        for (int i = 0; i < code.length(); i++) {
            char c = code.charAt(i);
            depth += c == '(' ? 1 : 0;
            outermost.append(depth == 0 ? c : ' ');
            depth -= c == ')' ? 1 : 0;
        }
        return ORDER_BY.matcher(outermost).find();
    }

    /** Whether the text ends with a semicolon that is outside every string and comment. */
    static boolean isComplete(String sql) {
        String code = code(sql);
        return sql.stripTrailing().endsWith(";")
                && code.stripTrailing().endsWith(";")
                && !OPEN_QUOTE.matcher(code).find();
    }

    /** Whether this calls a function that only Shardfold has. */
    static boolean isAdminCall(String sql) {
        return ADMIN_CALL.matcher(sql).lookingAt();
    }

    static List<String> createdRoles(String sql) {
        return NEW_ROLE.matcher(sql).results().map(match -> match.group(1)).toList();
    }

    static List<String> createdRelations(String sql) {
        return NEW_RELATION.matcher(sql).results().map(match -> match.group(1)).toList();
    }

    private static String code(String sql) {
        return OPAQUE.matcher(sql).replaceAll(" ");
    }
}
