package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.planner.bind.KeyTypes;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Refuses code that would read a sharded table on a node although no statement names it. {@code DEFAULT next_number()},
 * with {@code SELECT max(number) + 1 FROM invoices} inside, would give the same number on each.
 */
final class PartialReads {
    /** What a node runs for the rows of one table. */
    private static final Set<ObjectKind> OF_A_TABLE = EnumSet.of(ObjectKind.DEFAULT, ObjectKind.CONSTRAINT);

    /** What any statement may run, just by using a type. */
    private static final Set<ObjectKind> OF_A_TYPE = EnumSet.of(ObjectKind.CAST, ObjectKind.DOMAIN_CONSTRAINT);

    /**
     * @param function the name of a function or an operator
     * @param sql the text that has the call in it
     * @param key the shard key of the row that it is made for, if there is one
     */
    private record HiddenCall(
            ObjectKind kind,
            long table,
            String caller,
            String function,
            String sql,
            PlacedTable.@Nullable DistributionKey key) {}

    private PartialReads() {}

    /**
     * A new body for one function can change what any other reads, so a suspect call has the whole blueprint looked at.
     *
     * @param fillings for some columns of the {@code excerpt}, what the nodes are about to compute for each row
     */
    static void refuse(
            StatementContext context,
            HomeDefinitions definitions,
            NodeBlueprint excerpt,
            Map<SchemaObject, String> fillings)
            throws SQLException {
        List<SchemaObject> called = definitions.calledUnasked();
        if (called.isEmpty() && fillings.isEmpty()) {
            return;
        }
        context.maintenance().schemaChanged();
        ShardMap map = context.map();
        if (map.relations().stream().anyMatch(relation -> relation.key() != null)) {
            boolean suspect = called.stream()
                    .map(routine -> map.code().ofRoutine(routine.plainName()))
                    .anyMatch(reach -> reach.dynamic() || !reach.sharded().isEmpty());
            Obstacle.refuseFirst(obstacles(map, calls(suspect ? definitions.whole() : excerpt, fillings)));
        }
    }

    static List<Obstacle> obstacles(ShardMap map, NodeBlueprint blueprint) {
        return obstacles(map, calls(blueprint, Map.of()));
    }

    /** The blame is on the sharded table that is read, if that is known. */
    private static List<Obstacle> obstacles(ShardMap map, List<HiddenCall> calls) {
        List<Obstacle> obstacles = new ArrayList<>();
        for (HiddenCall call : calls) {
            Optional<String> table = map.routine(call.function())
                    .filter(routine -> !keepsToKeyOfRow(map, call, routine))
                    .flatMap(routine -> readInPart(call, routine));
            if (table.isPresent()) {
                long blamed = map.code().ofRoutine(call.function()).sharded().stream()
                        .sorted()
                        .flatMap(name -> map.named(name).stream())
                        .filter(read -> read.key() != null)
                        .map(Relation::oid)
                        .findFirst()
                        .orElse(call.table());
                obstacles.add(
                        new Obstacle(
                                blamed,
                                "%s calls %s, which would see only one node's rows of %s"
                                        .formatted(call.caller(), call.function(), table.get()),
                                OF_A_TYPE.contains(call.kind())
                                        ? "Do that work in the application, or let the function read only reference tables, without dynamic SQL."
                                        : "Compute the value in the application, or pass the row's shard key to a function that keeps to it."));
            }
        }
        return obstacles;
    }

    private static List<HiddenCall> calls(NodeBlueprint blueprint, Map<SchemaObject, String> fillings) {
        List<HiddenCall> calls = new ArrayList<>();
        for (SchemaObject object : blueprint.objects()) {
            PlacedTable.DistributionKey key = keyOf(blueprint, object);
            String sql = String.valueOf(object.definition());
            if (OF_A_TYPE.contains(object.kind()) || (key != null && OF_A_TABLE.contains(object.kind()))) {
                blueprint.dependencies().of(object).stream()
                        .filter(needed -> needed.kind() == ObjectKind.ROUTINE || needed.kind() == ObjectKind.OPERATOR)
                        .forEach(needed -> calls.add(new HiddenCall(
                                object.kind(), object.parent(), object.toString(), needed.plainName(), sql, key)));
            }
        }
        fillings.forEach((column, sql) -> {
            String caller = "the new value of " + column;
            Lexer.lex(sql).stream()
                    .filter(word -> word.isName() || word.kind() == Token.Kind.OPERATOR)
                    .forEach(word -> calls.add(new HiddenCall(
                            ObjectKind.COLUMN, column.parent(), caller, word.value(), sql, keyOf(blueprint, column))));
        });
        return calls;
    }

    private static PlacedTable.@Nullable DistributionKey keyOf(NodeBlueprint blueprint, SchemaObject part) {
        return blueprint.table(part.parent()).map(PlacedTable::key).orElse(null);
    }

    /** Whether it keeps to one key, and each call gives it the row's own. */
    private static boolean keepsToKeyOfRow(ShardMap map, HiddenCall call, Routine routine) {
        PlacedTable.DistributionKey key = call.key();
        CodePlacement.KeyArgument argument =
                CodePlacement.of(map).keyOf(routine, NameScope.QUALIFIED).orElse(null);
        if (key == null || key.kind() == null || argument == null || argument.kind() != KeyKind.named(key.kind())) {
            return false;
        }
        TokenCursor in = new TokenCursor(call.sql(), Lexer.lex(call.sql()));
        boolean called = false;
        while (!in.atEnd()) {
            if (in.peek().isName()
                    && in.peek().value().equals(routine.name())
                    && in.peek(1).is("(")) {
                called = true;
                int start = in.position();
                if (!passes(in, argument, key.column())) {
                    return false;
                }
                in.moveTo(start);
            }
            in.next();
        }
        return called;
    }

    private static boolean passes(TokenCursor in, CodePlacement.KeyArgument key, String column) {
        try {
            in.moveTo(in.position() + 2);
            Expr argument = in.list(() -> Parser.expression(in)).stream()
                    .skip(key.position())
                    .findFirst()
                    .orElse(null);
            while (argument instanceof Expr.Cast cast && KeyTypes.of(cast.type()) == key.kind()) {
                argument = cast.operand();
            }
            return argument instanceof Expr.Name name && name.parts().equals(List.of(column));
        } catch (SQLException notByPosition) {
            return false;
        }
    }

    private static Optional<String> readInPart(HiddenCall call, Routine routine) {
        // A write computes a default with dynamic SQL on home, where the shells are guarded.
        boolean unknown = routine.reach().dynamic() && call.kind() != ObjectKind.DEFAULT;
        return routine.reach().sharded().stream()
                .sorted()
                .findFirst()
                .map(table -> "sharded table " + table)
                .or(() -> unknown ? Optional.of("a sharded table that its dynamic SQL names") : Optional.empty());
    }
}
