package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.ParameterMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns {@code 'now'} and its like, as literals or parameters, into calls, for which a time can be given. They are times only where the context says
 * so. The map knows that for a cast, a column's new value and a comparison with a column, and home is asked about others.
 */
final class TimeLiterals {
    /** Each is an operation, so that it gives no name to a result's column. */
    private static final Map<String, String> CALLS = Map.of(
            "now", "pg_catalog.now() + interval '0'",
            "today", "CURRENT_DATE + 0",
            "tomorrow", "CURRENT_DATE + 1",
            "yesterday", "CURRENT_DATE - 1");

    private static final int LONGEST_WORD = "yesterday".length();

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

    private final StatementContext context;
    private final Source source;
    private final List<Parameter> parameters;
    private final Splice text;

    /** The literals whose type is known. */
    private final Set<Span> settled = new HashSet<>();

    private TimeLiterals(StatementContext context, Source source, List<Parameter> parameters) {
        this.parameters = parameters;
        this.context = context;
        this.source = source;
        this.text = new Splice(source.canonical());
    }

    static Source asCalls(StatementContext context, Source source, List<Parameter> parameters) throws SQLException {
        if (!mayBeIn(source) && !mayBeAmong(parameters)) {
            return source;
        }
        Tree tree;
        try {
            tree = source.tree();
        } catch (SQLException noQueryOrWrite) {
            return source;
        }
        return source.withText(new TimeLiterals(context, source, parameters).replaceAll(tree));
    }

    static boolean mayBeIn(Source source) {
        for (Token token : source.tokens()) {
            if (mayBeOne(token)) {
                return true;
            }
        }
        return false;
    }

    private static boolean mayBeOne(Token token) {
        return token.kind() == Token.Kind.STRING && callFor(token.value()) != null;
    }

    /** Every statement asks, so this allocates nothing for the usual values. */
    static boolean mayBeAmong(List<Parameter> parameters) {
        for (int i = parameters.size() - 1; i >= 0; i--) {
            if (callFor(parameters.get(i).value()) != null) {
                return true;
            }
        }
        return false;
    }

    private static @Nullable String callFor(@Nullable Object value) {
        String word = value instanceof String text ? text.strip() : "";
        return word.length() > LONGEST_WORD ? null : CALLS.get(word.toLowerCase(Locale.ROOT));
    }

    private String replaceAll(Tree tree) throws SQLException {
        ShardMap map = context.map();
        NameScope scope = context.scope();
        Walk.all(tree, Expr.Cast.class).forEach(cast -> replace(cast.span(), cast.operand(), cast.type()));
        for (Write write : Walk.all(tree, Write.class)) {
            map.resolve(write.target().name(), scope).ifPresent(table -> AssignedValues.of(write, table.columns())
                    .forEach(given -> replace(
                            given.value().span(), given.value(), given.column().plainType())));
        }
        // A subquery or a WITH entry can give a column's name to a value of another type.
        if (Walk.all(tree, From.Derived.class).isEmpty()
                && Walk.all(tree, Query.Cte.class).isEmpty()) {
            replaceCompared(map, scope, tree);
        }
        List<Expr.Literal> others = Walk.all(tree, Expr.Literal.class).stream()
                .filter(literal -> callFor(literal.value()) != null && !settled.contains(literal.span()))
                .toList();
        List<String> types = others.isEmpty() ? List.of() : typesOnHome(others);
        for (int i = 0; i < types.size(); i++) {
            replace(others.get(i).span(), others.get(i), types.get(i));
        }
        return text.text();
    }

    /** A parameter in a literal's place is given the same type. Empty if home cannot tell them all. */
    private List<String> typesOnHome(List<Expr.Literal> literals) throws SQLException {
        int first = source.parameterCount() + 1;
        Splice marked = new Splice(source.canonical());
        for (int i = 0; i < literals.size(); i++) {
            marked.replace(literals.get(i).span(), " $" + (first + i) + " ");
        }
        Source asked = Source.canonical(marked.text());
        TrialDescription.Question<List<String>> question = statement -> {
            ParameterMetaData parameters = statement.getParameterMetaData();
            List<String> types = new ArrayList<>();
            for (int i = 0; i < literals.size(); i++) {
                types.add(parameters.getParameterTypeName(asked.slots().indexOf(first + i) + 1));
            }
            return types;
        };
        return TrialDescription.of(context.describer(), asked, question).orElse(List.of());
    }

    private void replaceCompared(ShardMap map, NameScope scope, Tree tree) {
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
    }

    private void replace(Span span, Expr value, String type) {
        String call = value instanceof Expr.Placeholder slot && slot.number() <= parameters.size()
                ? callFor(parameters.get(slot.number() - 1).value())
                : value instanceof Expr.Literal literal ? callFor(literal.value()) : null;
        settled.add(value.span());
        if (call != null && TIME_TYPE.matcher(type).matches()) {
            text.replace(span, " CAST(%s AS %s) ".formatted(call, type));
        }
    }
}
