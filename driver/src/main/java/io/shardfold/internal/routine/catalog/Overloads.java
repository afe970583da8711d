package io.shardfold.internal.routine.catalog;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tells which routine a call means. Home has checked that it means exactly one, so it is enough to find the only one
 * that fits, or the one that fits best.
 */
public final class Overloads {
    /** NULL if the argument does not fit. Otherwise an exact match counts most, and then a preferred type. */
    private static final String FIT = """
            SELECT CASE WHEN given.oid = wanted.oid THEN 10000
                WHEN given.typname = 'unknown' THEN (wanted.typcategory = 'S')::int * 2 + wanted.typispreferred::int
                WHEN wanted.typtype = 'p' THEN CASE WHEN wanted.typname !~ 'array' OR given.typcategory = 'A' <> (wanted.typname ~ 'non') THEN 0 END
                WHEN shardfold.is_coercible(given.oid, wanted.oid)
                THEN 100 * (wanted.typispreferred AND wanted.typcategory = given.typcategory)::int END
            FROM pg_catalog.pg_type given, pg_catalog.pg_type wanted
            WHERE given.oid = CAST(? AS regtype) AND wanted.oid = CAST(? AS regtype)""";

    /** One routine, with the arguments that would go to each formal. */
    private record Match(Definition definition, List<List<Integer>> arguments, boolean spread) {}

    private final Evaluator sql;
    private final Request statement;
    private final Expr.Call call;

    private final Map<Integer, Type> argumentTypes = new HashMap<>();

    private Overloads(Evaluator sql, Request statement, Expr.Call call) {
        this.sql = sql;
        this.statement = statement;
        this.call = call;
    }

    /** For a call in this statement. It fails as PostgreSQL would if the statement is not valid. */
    public static Signature resolve(Evaluator sql, Request statement, Expr.Call call) throws SQLException {
        List<Object> types =
                statement.parameters().stream().map(Parameter::type).toList();
        return StatementCache.slot(
                        sql.context, Signature.class, statement.source().canonical(), call.span(), types)
                .getOr(() -> {
                    sql.describe(statement);
                    return new Overloads(sql, statement, call).resolve();
                });
    }

    /** An argument without its name. */
    public static Expr valueOf(Expr argument) {
        return Exprs.is(argument, "=>") ? argument.operands().get(0) : argument;
    }

    private Signature resolve() throws SQLException {
        List<Match> matches = new ArrayList<>();
        for (Definition definition : Definition.named(sql.context, call.name())) {
            match(definition).ifPresent(matches::add);
        }
        Match best = matches.size() == 1 ? matches.get(0) : best(matches);
        Map<String, Type> generic = genericTypes(best);
        List<Type> types = new ArrayList<>();
        List<Type.Field> outputs = new ArrayList<>();
        for (Definition.Formal formal : best.definition.formals()) {
            Type type = actual(formal.type(), generic);
            types.add(type);
            if (formal.isOutput()) {
                outputs.add(new Type.Field(
                        formal.name().isEmpty() ? "column" + (outputs.size() + 1) : formal.name(), type));
            }
        }
        boolean ofOutputs = outputs.size() > (best.definition.procedure() ? 0 : 1);
        return new Signature(
                best.definition,
                types,
                best.arguments,
                best.spread,
                ofOutputs ? Type.record(outputs) : actual(best.definition.returnType(), generic),
                "");
    }

    private Optional<Match> match(Definition definition) {
        List<Definition.Formal> formals = definition.passed();
        List<String> names = formals.stream().map(Definition.Formal::name).toList();
        List<List<Integer>> given = Stream.<List<Integer>>generate(ArrayList::new)
                .limit(formals.size())
                .toList();
        boolean spread = !formals.isEmpty() && formals.get(formals.size() - 1).isVariadic() && !saysVariadic();
        for (int i = 0; i < call.arguments().size(); i++) {
            Expr argument = call.arguments().get(i);
            int formal = Exprs.is(argument, "=>")
                    ? names.indexOf(firstWord(argument))
                    : spread ? Math.min(i, formals.size() - 1) : i;
            if (formal < 0
                    || formal >= formals.size()
                    || (!given.get(formal).isEmpty()
                            && !(spread && formals.get(formal).isVariadic()))) {
                return Optional.empty();
            }
            given.get(formal).add(i);
        }
        boolean complete = IntStream.range(0, formals.size())
                .allMatch(i ->
                        !given.get(i).isEmpty() || !formals.get(i).otherwise().isEmpty());
        return complete ? Optional.of(new Match(definition, given, spread)) : Optional.empty();
    }

    private String firstWord(Expr argument) {
        return Lexer.lex(argument.span().in(statement.source().canonical()))
                .get(0)
                .value();
    }

    private boolean saysVariadic() {
        String text = call.span().in(statement.source().canonical());
        TokenCursor in = new TokenCursor(text, Lexer.lex(text));
        in.skipTo("(");
        in.next();
        return in.skipTo("variadic");
    }

    /** Of equally good ones, the first is earliest in the search path, or takes its arguments as they are. */
    private Match best(List<Match> matches) throws SQLException {
        Match best = null;
        int highest = -1;
        for (Match match : matches) {
            int fit = fit(match);
            if (fit > highest || (fit == highest && best != null && best.spread && !match.spread)) {
                best = match;
                highest = fit;
            }
        }
        if (best == null) {
            throw Errors.refusal(
                    "cannot tell which function %s is meant".formatted(call.function()),
                    "Cast each argument to the type of its parameter.");
        }
        return best;
    }

    private int fit(Match match) throws SQLException {
        int sum = 0;
        for (int i = 0; i < match.arguments.size(); i++) {
            Definition.Formal formal = match.definition.passed().get(i);
            String wanted = formal.isVariadic() && match.spread ? elementOf(formal.type()) : formal.type();
            for (int argument : match.arguments.get(i)) {
                OptionalInt fit = Rows.one(
                        sql.context.describer(),
                        FIT,
                        row -> row.getObject(1) == null ? OptionalInt.empty() : OptionalInt.of(row.getInt(1)),
                        typeOf(argument).name(),
                        wanted);
                if (fit.isEmpty()) {
                    return Integer.MIN_VALUE;
                }
                sum += fit.getAsInt();
            }
        }
        return sum;
    }

    private static String elementOf(String array) {
        return array.equals("anyarray") ? "anyelement" : array.replaceFirst("(\\[]|array)$", "");
    }

    /** What the polymorphic types stand for: {@code anyelement} and {@code anycompatible}, and ranges under their own names. */
    private Map<String, Type> genericTypes(Match match) throws SQLException {
        Map<String, Type> generic = new HashMap<>();
        List<String> compatible = new ArrayList<>();
        for (int i = 0; i < match.arguments.size(); i++) {
            Definition.Formal formal = match.definition.passed().get(i);
            String declared = formal.isVariadic() && match.spread ? elementOf(formal.type()) : formal.type();
            for (int argument : isGeneric(declared) ? match.arguments.get(i) : List.<Integer>of()) {
                Type type = typeOf(argument);
                if (!type.equals(Type.UNKNOWN)) {
                    generic.putIfAbsent(declared, type);
                    boolean holdsThem = declared.matches(".*((?<!non)array|range)");
                    Type element = holdsThem && type.element() != null ? sql.types.named(type.element()) : type;
                    if (declared.startsWith("anycompatible")) {
                        compatible.add("CAST(NULL AS " + element.name() + ")");
                    } else {
                        generic.putIfAbsent("anyelement", element);
                    }
                }
            }
        }
        compatible.add("NULL");
        generic.put(
                "anycompatible",
                compatible.size() == 1
                        ? Type.TEXT
                        : sql.describe(Rewrite.empty()
                                        .request("SELECT COALESCE(" + String.join(", ", compatible) + ")"))
                                .fields()
                                .get(0)
                                .type());
        return generic;
    }

    private static boolean isGeneric(String type) {
        return type.matches("any(compatible)?(element|array|nonarray|enum|range|multirange)?");
    }

    private Type actual(String declared, Map<String, Type> generic) throws SQLException {
        if (!isGeneric(declared)) {
            return sql.types.named(declared);
        }
        Type type = generic.getOrDefault(
                declared.endsWith("range")
                        ? declared
                        : declared.startsWith("anycompatible") ? "anycompatible" : "anyelement",
                Type.TEXT);
        return declared.matches(".*(?<!non)array") ? sql.types.named(type.name() + "[]") : type;
    }

    private Type typeOf(int position) throws SQLException {
        Type type = argumentTypes.get(position);
        if (type == null) {
            Expr value = valueOf(call.arguments().get(position));
            boolean untyped = (value instanceof Expr.Literal literal
                            && (literal.kind() == Expr.Literal.Kind.STRING || literal.kind() == Expr.Literal.Kind.NULL))
                    || (value instanceof Expr.Placeholder slot
                            && isUntyped(statement.parameters().get(slot.number() - 1)));
            type = untyped ? Type.UNKNOWN : sql.typeOf(statement, value);
            argumentTypes.put(position, type);
        }
        return type;
    }

    private static boolean isUntyped(Parameter parameter) {
        return parameter.type() == Parameter.Untyped.class || parameter.type() == Void.class;
    }
}
