package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.SchemaChange;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.TableAlteration;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs CREATE, ALTER, DROP, GRANT and the like on home, inside a {@link SchemaChange} that makes the nodes follow. */
final class DefinitionCommands {
    private DefinitionCommands() {}

    static Result change(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.maintenance().change(() -> {
            Optional<Relation> shardedParent = shardedParent(command);
            AttachedPartitions.distribute(command);
            SchemaChange change = begin(context);
            Result result;
            try {
                result = Guards.allowingDdl(command.home(), command::onHome);
            } catch (SQLException e) {
                throw shardedParent.isPresent() && "23503".equals(e.getSQLState())
                        ? rowsReferTo(shardedParent.get())
                        : e;
            }
            finish(context, change, TableAlteration.ofStatement(command.source()));
            return result;
        });
    }

    /** Needs neither the schema lock nor a new map, so it costs other sessions nothing. */
    static Result changeTemporary(UtilityCommand command) throws SQLException {
        if (command.source().tokens().stream().noneMatch(token -> token.is("like"))) {
            return command.onHome();
        }
        return command.context().atomically(() -> {
            Result result = Guards.allowingDdl(command.home(), command::onHome);
            Guards.releaseLocalTables(command.home()); // LIKE copies a shell's tripwire.
            return result;
        });
    }

    static SchemaChange begin(StatementContext context) throws SQLException {
        return new SchemaChange(context, (table, nodes) -> new TableTransfer(context).replicate(List.of(table), nodes));
    }

    /** Makes the nodes, the map and the claims follow a change on home. */
    static void finish(StatementContext context, SchemaChange change, Map<String, TableAlteration> alterations)
            throws SQLException {
        publish(context, change.finish(alterations));
        SchemaSync.refuseDdlInTriggers(context.map());
    }

    /** Brings the map up to date with home's definitions, and then what the nodes derive from the map. */
    static void publish(StatementContext context, boolean nodesChanged) throws SQLException {
        context.maintenance().schemaChanged();
        if (nodesChanged) {
            Claims.reconcile(context);
            Withholding.reconcile(context);
        }
    }

    /** A sharded table that a new foreign key refers to. Home would check the key's rows against the empty shell. */
    private static Optional<Relation> shardedParent(UtilityCommand command) throws SQLException {
        TokenCursor in = command.cursor();
        while (!in.atEnd()) {
            if (in.next().is("references") && in.peek().isName()) {
                Optional<Relation> parent =
                        command.resolve(in.qualifiedName()).filter(found -> found.placement() == Placement.SHARDED);
                if (parent.isPresent()) {
                    return parent;
                }
            }
        }
        return Optional.empty();
    }

    private static SQLException rowsReferTo(Relation parent) {
        return Errors.refusal(
                "a foreign key to sharded table %s cannot be enforced for a table that is not sharded"
                        .formatted(parent.name()),
                "Distribute the table by the same key first, and then add the foreign key.");
    }
}
