package io.shardfold.internal.tx;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Token;
import io.shardfold.internal.sql.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Finds the names of the settings that a statement or a function may set. PostgreSQL cannot list custom settings such
 * as {@code app.tenant}, so they must be found in the text. A name too many does no harm.
 */
final class SettingNames {
    private static final String NAME = "[\\p{L}_][\\p{L}\\d_$]*";
    private static final Pattern CUSTOM = Pattern.compile(NAME + "(?:\\." + NAME + ")++");

    private static final Pattern IN_CODE = Pattern.compile(
            "(?i)set_config\\s*\\(\\s*'+([^']+)'|(?:current_setting\\s*\\(\\s*'+|\\bset\\s+(?:local\\s+|session\\s+)?\"?)("
                    + CUSTOM + ")");

    private static final String CODE = """
            SELECT code FROM (
                SELECT CASE WHEN prosqlbody IS NULL THEN prosrc ELSE pg_catalog.pg_get_function_sqlbody(oid) END AS code
                FROM pg_catalog.pg_proc
                WHERE pronamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'shardfold')
                OFFSET 0) body
            WHERE code ~* 'set_config|current_setting|set[[:space:]][^=;(]*[.]'""";

    private SettingNames() {}

    /** The first argument of each call of {@code set_config}; where that is computed, all that looks like a name. */
    static Set<String> inCalls(Source source, List<Parameter> parameters) {
        Set<String> names = new HashSet<>();
        boolean computed = false;
        for (TokenCursor in = source.cursor(); !in.atEnd(); in.next()) {
            if (isSetConfig(in.peek()) && in.peek(1).is("(")) {
                Optional<String> name = text(in.peek(2), parameters)
                        .filter(text -> in.peek(3).is(",") || in.peek(3).is("::"));
                name.ifPresent(names::add);
                computed |= name.isEmpty();
            }
        }
        if (computed) {
            names.addAll(inArguments(source, parameters));
        }
        return names;
    }

    /** What a statement hands to stored code: the names among its strings and, for a DO block, those in its body. */
    static Set<String> inArguments(Source source, List<Parameter> parameters) {
        Set<String> names = new HashSet<>();
        for (Token token : source.tokens()) {
            text(token, parameters)
                    .ifPresent(text -> names.addAll(CUSTOM.matcher(text).matches() ? Set.of(text) : inCode(text)));
        }
        return names;
    }

    static Set<String> inFunctions(Connection home) throws SQLException {
        Set<String> names = new HashSet<>();
        Rows.query(home, CODE, row -> inCode(row.getString(1))).forEach(names::addAll);
        return names;
    }

    static boolean isSetConfig(Token token) {
        return token.isName() && token.value().equals("set_config");
    }

    private static Set<String> inCode(String code) {
        return IN_CODE.matcher(code)
                .results()
                .map(match -> match.group(1) == null ? match.group(2) : match.group(1))
                .collect(Collectors.toSet());
    }

    private static Optional<String> text(Token token, List<Parameter> parameters) {
        if (token.kind() == Token.Kind.PARAMETER) {
            int index = Integer.parseInt(token.value()) - 1;
            return index >= 0
                            && index < parameters.size()
                            && parameters.get(index).value() instanceof String value
                    ? Optional.of(value)
                    : Optional.empty();
        }
        return token.kind() == Token.Kind.STRING ? Optional.of(token.value()) : Optional.empty();
    }
}
