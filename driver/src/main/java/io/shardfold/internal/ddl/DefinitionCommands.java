package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.KeyChange;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.SchemaChange;
import io.shardfold.internal.schema.TableAlteration;
import io.shardfold.internal.schema.TriggerSetup;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Runs CREATE, ALTER, DROP, GRANT and the like on home, inside a {@link SchemaChange} that makes the nodes follow. */
final class DefinitionCommands {
    private DefinitionCommands() {}

    static Result change(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.maintenance().change(() -> {
            AttachedPartitions.distribute(command);
            OpenChange change = begin(context);
            SqlWork<Result> statement = () -> Guards.allowingDdl(command.home(), command::onHome);
            Result result = DoubtedKeys.maySwitchTriggers(command.source())
                    ? DoubtedKeys.around(command.home(), statement)
                    : statement.run();
            finish(context, change, TableAlteration.ofStatement(command.source()));
            DoubtedKeys.reconsider(command);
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
            Guards.releaseTemporaryTables(command.home()); // LIKE copies a shell's tripwire.
            return result;
        });
    }

    /** A change of home's definitions that is under way. */
    record OpenChange(SchemaChange schema, KeyChange keys) {}

    static OpenChange begin(StatementContext context) throws SQLException {
        SchemaChange schema = new SchemaChange(
                context, (table, nodes) -> new TableTransfer(context).replicate(List.of(table), nodes));
        return new OpenChange(schema, new KeyChange(context, schema.found()));
    }

    /** Makes the nodes, the map, the claims and the foreign keys follow a change on home. */
    static void finish(StatementContext context, OpenChange change, Map<String, TableAlteration> alterations)
            throws SQLException {
        SchemaChange schema = change.schema();
        boolean nodesChanged = schema.finish(alterations);
        publish(context, nodesChanged, schema.scope());
        change.keys().finish(nodesChanged, schema.backlog().settled());
        schema.settle();
    }

    /** Brings the map up to date with home's definitions, and then what the nodes derive from the map. */
    static void publish(StatementContext context, boolean nodesChanged, CatalogScope scope) throws SQLException {
        context.maintenance().schemaChanged();
        TriggerSetup.reconcile(context, nodesChanged, scope);
        if (nodesChanged) {
            Claims.reconcile(context, scope);
            Withholding.reconcile(context);
        }
    }
}
