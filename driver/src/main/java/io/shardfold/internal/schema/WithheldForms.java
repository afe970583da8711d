package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.KeyedRoutines;
import io.shardfold.internal.planner.ViewRowsOnNode;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Writes the form that a view or a routine has on the nodes, if home's would tell a role more than its result does. */
final class WithheldForms {
    private static final String BUCKETS_HERE = "shardfold.buckets_here()";

    private WithheldForms() {}

    /** The statement that makes that form. */
    static Optional<String> of(SchemaObject object, ShardMap map) throws SQLException {
        String definition = Objects.requireNonNull(object.definition());
        if (object.kind() == ObjectKind.VIEW) {
            Optional<Relation> view = map.relation(object.id().oid()).filter(WithheldForms::lendsRights);
            return view.isEmpty() ? Optional.empty() : ofView(view.get(), definition, map);
        }
        Optional<Routine> routine = map.routine(object.plainName());
        Optional<RoutineBody> body = routine.stream()
                .flatMap(found -> found.bodies().stream())
                .filter(found -> found.oid() == object.id().oid() && found.definer())
                .findFirst();
        return body.isEmpty() ? Optional.empty() : ofRoutine(routine.orElseThrow(), body.get(), definition, map);
    }

    private static boolean lendsRights(Relation relation) {
        Relation.View view = relation.view();
        return view != null && !view.securityInvoker() && relation.placement() == Relation.Placement.SHARDED;
    }

    /** The test names no column, so PostgreSQL makes it once, before it reads a row. */
    private static Optional<String> ofView(Relation view, String definition, ShardMap map) throws SQLException {
        TokenCursor in = new TokenCursor(definition, Lexer.lex(definition));
        in.skipTo("as");
        in.next();
        String head = in.textFrom(0);
        int start = in.offset();
        in.skipTo(";");
        String query = in.textFrom(start);
        ViewRowsOnNode answer;
        try {
            answer = ViewRowsOnNode.of(view, map);
        } catch (SQLException beyondThePlanner) {
            return Optional.of(wrapped(view, query, withholdUnless("false", "view " + view.name())));
        }
        if (answer.isAlwaysRight()) {
            return Optional.empty();
        }
        String mayRead = answer.tables().stream()
                .map(WithheldForms::regclass)
                .collect(Collectors.joining(", ", "shardfold.may_read(", ")"));

        String right = answer.possible()
                ? answer.buckets().stream()
                        .map(bucket -> " AND %d <@ %s".formatted(bucket, BUCKETS_HERE))
                        .collect(Collectors.joining("", "true", ""))
                : "false";
        String test = withholdUnless("%s OR %s".formatted(right, mayRead), "view " + view.name());

        Var column = answer.column();
        if (column != null) {
            test += " AND ((SELECT %s) OR %s <@ (SELECT %s))"
                    .formatted(
                            mayRead,
                            Objects.requireNonNull(column.kind()).bucketSql("whole." + Quote.name(column.name())),
                            BUCKETS_HERE);
        } else if (!Objects.requireNonNull(view.view()).updatable().isEmpty()) {
            Optional<String> simple = withCondition(query, test);
            if (simple.isPresent()) {
                return Optional.of(head + " " + simple.get());
            }
        }
        return Optional.of(wrapped(view, query, test));
    }

    private static String wrapped(Relation view, String query, String test) {
        return "CREATE OR REPLACE VIEW %s WITH (security_barrier) AS SELECT * FROM (%s) whole WHERE %s"
                .formatted(view.sqlName(), query, test);
    }

    /** A view that PostgreSQL can write must keep its shape. */
    private static Optional<String> withCondition(String text, String test) throws SQLException {
        if (!(Source.canonical(text).tree() instanceof Query query
                && query.body() instanceof Query.Select select
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Table table)) {
            return Optional.empty();
        }
        Expr where = select.where();
        Splice splice = new Splice(text);
        return Optional.of((where == null
                        ? splice.insert(table.span().end(), " WHERE " + test)
                        : splice.replace(
                                where.span(),
                                "%s AND (%s)".formatted(test, where.span().in(text))))
                .text());
    }

    /** One that keeps to a key runs only on that key's node. Any other gets no rights but its caller's. */
    private static Optional<String> ofRoutine(Routine routine, RoutineBody body, String definition, ShardMap map)
            throws SQLException {
        if ((routine.reach().sharded().isEmpty() && !routine.reach().dynamic())
                || KeyedRoutines.readsOnlyKey(map, routine, body, null)) {
            return Optional.empty();
        }
        TokenCursor in = new TokenCursor(definition, Lexer.lex(definition));
        in.skipTo("(");
        for (RoutineBody.Argument key : body.arguments()) {
            if (key.number() > 0 && key.kind() != null && KeyedRoutines.readsOnlyKey(map, routine, body, key)) {
                String owned = key.kind().bucketSql("$" + key.number()) + " OPERATOR(pg_catalog.<@) " + BUCKETS_HERE;
                return Optional.of(testingFirst(in, body, withholdUnless(owned, "function " + routine.name())));
            }
        }
        while (!in.atEnd() && !in.at("security", "definer")) {
            in.skip();
        }
        in.expect("security", "definer");
        return Optional.of(
                new Splice(definition).replace(in.peek(-1).span(), "INVOKER").text());
    }

    private static String testingFirst(TokenCursor definition, RoutineBody body, String test) {
        definition.skipTo("as", "begin", "return");
        String head = definition.textFrom(0);
        if (!definition.accept("as")) {
            boolean block = definition.accept("begin", "atomic");
            int start = definition.offset();
            definition.moveTo(Integer.MAX_VALUE);
            return "%s BEGIN ATOMIC SELECT %s; %s%s"
                    .formatted(head, test, definition.textFrom(start), block ? "" : "; END");
        }
        String text = definition.next().value();
        if (body.language().equals("sql")) {
            return head + " AS " + Quote.literal("SELECT %s; %s".formatted(test, text));
        }
        // A block around the body's own comes before its declarations, and is outside its handlers.
        List<Token> tokens = Lexer.lex(text);
        String end = tokens.get(tokens.size() - 1).is(";") ? "\nEND" : "\n; END";
        return head + " AS " + Quote.literal("BEGIN PERFORM %s; %s%s".formatted(test, text, end));
    }

    private static String withholdUnless(String condition, String object) {
        return "shardfold.withhold_unless(%s, %s)".formatted(condition, Quote.literal(object));
    }

    private static String regclass(Relation table) {
        return Quote.literal(table.sqlName()) + "::pg_catalog.regclass";
    }
}
