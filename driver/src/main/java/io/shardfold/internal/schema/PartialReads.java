package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.sql.Lexer;
import io.shardfold.internal.sql.Token;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Refuses code that would read a sharded table on a node although no statement names it. {@code DEFAULT next_number()},
 * with {@code SELECT max(number) + 1 FROM invoices} inside, would give the same number on each.
 */
final class PartialReads {
    /** What a node runs for the rows of one table. */
    private static final Set<Kind> OF_A_TABLE = EnumSet.of(Kind.DEFAULT, Kind.CONSTRAINT);

    /** What any statement may run, just by using a type. */
    private static final Set<Kind> OF_A_TYPE = EnumSet.of(Kind.CAST, Kind.DOMAIN_CONSTRAINT);

    /** @param function the name of a function or an operator */
    private record Call(Kind kind, String caller, String function) {}

    private PartialReads() {}

    /** @param fillings for some columns, the expression that the nodes are about to compute for each row */
    static void refuse(Session session, Blueprint blueprint, Map<SchemaObject, String> fillings) throws SQLException {
        List<Call> calls = calls(blueprint, fillings);
        if (calls.isEmpty() || blueprint.tables().stream().noneMatch(PlacedTable::isSharded)) {
            return;
        }
        session.schemaChanged();
        for (Call call : calls) {
            Optional<String> table =
                    session.map().routine(call.function()).flatMap(routine -> readInPart(call, routine));
            if (table.isPresent()) {
                throw Errors.refusal(
                        "%s calls %s, which would see only one node's rows of %s"
                                .formatted(call.caller(), call.function(), table.get()),
                        OF_A_TYPE.contains(call.kind())
                                ? "Do that work in the application, or let the function read only reference tables, without dynamic SQL."
                                : "Compute the value in the application, or call create_distributed_function if the function reads only rows with the same shard key.");
            }
        }
    }

    private static List<Call> calls(Blueprint blueprint, Map<SchemaObject, String> fillings) {
        List<Call> calls = new ArrayList<>();
        for (SchemaObject object : blueprint.objects()) {
            boolean sharded = blueprint
                    .table(object.parent())
                    .filter(PlacedTable::isSharded)
                    .isPresent();
            if (OF_A_TYPE.contains(object.kind()) || (sharded && OF_A_TABLE.contains(object.kind()))) {
                blueprint.dependencies().of(object).stream()
                        .filter(needed -> needed.kind() == Kind.ROUTINE || needed.kind() == Kind.OPERATOR)
                        .forEach(needed -> calls.add(new Call(object.kind(), object.toString(), needed.plainName())));
            }
        }
        fillings.forEach((column, expression) -> Lexer.lex(expression).stream()
                .filter(word -> word.isName() || word.kind() == Token.Kind.OPERATOR)
                .forEach(word -> calls.add(new Call(Kind.COLUMN, "the new value of " + column, word.value()))));
        return calls;
    }

    /** A distributed function promises to keep to one shard key, but a type's values belong to none. */
    private static Optional<String> readInPart(Call call, Routine routine) {
        if (routine.keyKind() != null && !OF_A_TYPE.contains(call.kind())) {
            return Optional.empty();
        }
        // A write computes a default with dynamic SQL on home, where the shells are guarded.
        boolean unknown = routine.reach().dynamic() && call.kind() != Kind.DEFAULT;
        return routine.reach().sharded().stream()
                .sorted()
                .findFirst()
                .map(table -> "sharded table " + table)
                .or(() -> unknown ? Optional.of("a sharded table that its dynamic SQL names") : Optional.empty());
    }
}
