package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Turns {@code 'now'} and its like into calls, for which a time can be given. They are times only where the context says
 * so: in a cast, as a column's new value, or compared with a column.
 */
final class TimeLiterals {
    /** Each is an operation, so that it gives no name to a result's column. */
    private static final Map<String, String> CALLS = Map.of(
            "now", "pg_catalog.now() + interval '0'",
            "today", "CURRENT_DATE + 0",
            "tomorrow", "CURRENT_DATE + 1",
            "yesterday", "CURRENT_DATE - 1");

    private static final Pattern TIME_TYPE =
            Pattern.compile("(pg_catalog\\.)?(date|time(stamp)?(tz)? ?(\\( ?\\d ?\\))?( ?with(out)? time zone)?)");
    private static final Set<String> COMPARISONS = Set.of(
            "=",
            "<>",
            "<",
            "<=",
            ">",
            ">=",
            "BETWEEN",
            "NOT BETWEEN",
            "IN",
            "NOT IN",
            "IS DISTINCT FROM",
            "IS NOT DISTINCT FROM");

    private final Splice text;

    private TimeLiterals(Source source) {
        this.text = new Splice(source.canonical());
    }

    static Source asCalls(ShardMap map, NameScope scope, Source source) {
        if (source.tokens().stream().noneMatch(TimeLiterals::mayBeOne)) {
            return source;
        }
        try {
            return source.withText(new TimeLiterals(source).replaceAll(map, scope, source.tree()));
        } catch (SQLException noQueryOrWrite) {
            return source;
        }
    }

    private static boolean mayBeOne(Token token) {
        return token.kind() == Token.Kind.STRING
                && token.value().length() < 16
                && CALLS.containsKey(word(token.value()));
    }

    private static String word(String literal) {
        return literal.strip().toLowerCase(Locale.ROOT);
    }

    private String replaceAll(ShardMap map, NameScope scope, Tree tree) {
        Walk.all(tree, Expr.Cast.class).forEach(cast -> replace(cast.span(), cast.operand(), cast.type()));
        for (Write write : Walk.all(tree, Write.class)) {
            map.resolve(write.target().name(), scope).ifPresent(table -> AssignedValues.of(write, table)
                    .forEach(given -> replace(
                            given.value().span(), given.value(), given.column().plainType())));
        }
        List<Relation> tables = Walk.all(tree, From.Table.class).stream()
                .flatMap(table -> map.resolve(table.name(), scope).stream())
                .toList();
        for (Expr.Operation operation : Walk.all(tree, Expr.Operation.class)) {
            List<String> types = operation.operands().stream()
                    .filter(Expr.Name.class::isInstance)
                    .map(operand -> ((Expr.Name) operand).parts())
                    .flatMap(name -> tables.stream().flatMap(table -> table.column(name.get(name.size() - 1)).stream()))
                    .map(Column::plainType)
                    .distinct()
                    .toList();
            if (COMPARISONS.contains(operation.operator()) && types.size() == 1) {
                operation.operands().forEach(operand -> replace(operand.span(), operand, types.get(0)));
            }
        }
        return text.text();
    }

    private void replace(Span span, Expr value, String type) {
        String call = value instanceof Expr.Literal literal ? CALLS.get(word(literal.value())) : null;
        if (call != null && TIME_TYPE.matcher(type).matches()) {
            text.replace(span, " CAST(%s AS %s) ".formatted(call, type));
        }
    }
}
