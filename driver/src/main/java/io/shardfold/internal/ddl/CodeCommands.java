package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.schema.SchemaChange;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * Runs on home the DO blocks and calls that the driver does not run itself. The guards stop them from using a sharded
 * table. Their writes to reference tables are captured, and their DDL is found by comparing definitions.
 */
final class CodeCommands {
    private static final String COMMIT_NOT_ALLOWED = "2D000";

    private CodeCommands() {}

    static Result run(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        if (command.source().isOneChange()) {
            return context.maintenance()
                    .change(() -> Capture.around(context, () -> following(context, command::onHome)));
        }
        boolean alone = !context.inTransaction();
        String body = String.join("\n;", command.source().blockCode());
        Uses uses = body.isEmpty() ? command.source().uses() : Uses.of(body);
        boolean mayHideDdl = callsDynamicCode(context.map(), uses)
                || firesDdl(context.map(), uses)
                || !command.source().blockLanguage().equals("plpgsql");
        try {
            return Capture.around(context, mayHideDdl ? () -> watch(context, command::onHome) : command::onHome);
        } catch (SQLException e) {
            if (!alone || !COMMIT_NOT_ALLOWED.equals(e.getSQLState())) {
                throw e;
            }
            if (mayHideDdl) {
                throw Errors.refusal(
                        "code that may change the schema cannot COMMIT or ROLLBACK, because the nodes must change in the same commit",
                        "Take the DDL and the dynamic SQL out of it, or commit from the application.");
            }
            // Only the capture's transaction was in the way. Without it, home rejects a write to a reference table.
            return command.onHome();
        }
    }

    static boolean callsDynamicCode(ShardMap map, Uses uses) {
        return map.calledBy(uses).anyMatch(routine -> routine.reach().dynamic());
    }

    static boolean firesDdl(ShardMap map, Uses uses) {
        return map.namedBy(uses).anyMatch(Relation::triggersRunDdl);
    }

    /** Most dynamic SQL is no DDL, and must not queue for the schema lock. So the work is first tried without. */
    static Result watch(StatementContext context, SqlWork<Result> work) throws SQLException {
        return context.atomically(() -> {
            Connection home = context.use(Node.HOME, Access.READ);
            String before = SchemaChange.fingerprint(home);
            SchemaSql.execute(home, "SAVEPOINT shardfold_watch");
            Result trial = work.run();
            if (!hasWritten(home) || before.equals(SchemaChange.fingerprint(home))) {
                SchemaSql.execute(home, "RELEASE shardfold_watch");
                return trial;
            }
            trial.close();
            SchemaSql.execute(home, "ROLLBACK TO shardfold_watch; RELEASE shardfold_watch");
            return context.maintenance().givingWay(() -> following(context, work));
        });
    }

    /** If not, a new fingerprint is another session's doing. */
    private static boolean hasWritten(Connection home) throws SQLException {
        return Rows.test(home, "SELECT pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL");
    }

    /** Code that finds nothing to change, or changes only temporary tables, leaves the nodes and the map alone. */
    private static Result following(StatementContext context, SqlWork<Result> code) throws SQLException {
        DefinitionCommands.OpenChange change = DefinitionCommands.begin(context);
        Connection home = context.use(Node.HOME, Access.WRITE);
        String before = SchemaChange.fingerprint(home);
        Result result = DoubtedKeys.around(home, code);
        if (!before.equals(SchemaChange.fingerprint(home))) {
            DefinitionCommands.finish(context, change, Map.of());
        }
        return result;
    }
}
