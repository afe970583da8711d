package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.sql.Lexer;
import io.shardfold.internal.sql.Token;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Refuses a default, a check or a conversion that would read a sharded table on a node. {@code DEFAULT next_number()},
 * with {@code SELECT max(number) + 1 FROM invoices} inside, would give the same number on each.
 */
final class PartialReads {
    private PartialReads() {}

    static void refuse(Session session, Blueprint blueprint, Collection<TableAlteration> alterations)
            throws SQLException {
        Map<String, String> callers = new LinkedHashMap<>();
        for (SchemaObject object : blueprint.objects()) {
            if ((object.kind() == Kind.DEFAULT || object.kind() == Kind.CONSTRAINT)
                    && blueprint
                            .table(object.parent())
                            .filter(PlacedTable::isSharded)
                            .isPresent()) {
                blueprint.dependencies().of(object).stream()
                        .filter(needed -> needed.kind() == Kind.ROUTINE)
                        .forEach(function -> callers.put(function.plainName(), object.toString()));
            }
        }
        for (TableAlteration alteration : alterations) {
            alteration.conversions().forEach((column, using) -> Lexer.lex(using).stream()
                    .filter(Token::isName)
                    .forEach(word -> callers.put(word.value(), "the conversion of column " + column)));
        }
        if (callers.isEmpty()) {
            return;
        }
        session.schemaChanged();
        for (Map.Entry<String, String> call : callers.entrySet()) {
            Optional<String> table = session.map()
                    .routine(call.getKey())
                    .filter(routine -> routine.keyKind() == null)
                    .flatMap(routine ->
                            routine.reach().sharded().stream().sorted().findFirst());
            if (table.isPresent()) {
                throw Errors.refusal(
                        "%s calls %s, which would see only one node's rows of sharded table %s"
                                .formatted(call.getValue(), call.getKey(), table.get()),
                        "Compute the value in the application, or call create_distributed_function if the function reads only rows with the same shard key.");
            }
        }
    }
}
