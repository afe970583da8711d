package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.schema.KeyPlacement;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;

/** Runs a utility statement on a cluster that has nodes. */
public final class Ddl {
    /** Runs a query or a write, wherever its rows are. */
    public interface Dispatch {
        Result run(Request statement) throws SQLException;
    }

    private Ddl() {}

    /** The caller must not have begun a transaction of its own for it, since VACUUM and others cannot run in one. */
    public static Result run(StatementContext context, Request request, Dispatch dispatch) throws SQLException {
        Result result = CommandClassifier.of(request.source(), context.scope().temporary())
                .run(new UtilityCommand(context, request, dispatch));
        context.settingsMayHaveChanged(request.source(), request.parameters());
        return result;
    }

    /** Makes a foreign key between sharded tables cross from now on, inside a transaction. */
    public static void letKeyCross(StatementContext context, long table, String name) throws SQLException {
        DefinitionCommands.OpenChange change = DefinitionCommands.begin(context);
        KeyPlacement.letCross(context.use(Node.HOME, Access.WRITE), table, name);
        DefinitionCommands.finish(context, change, Map.of());
    }

    /** Whether a statement names a function that may run DDL, or writes a table whose triggers do. */
    public static boolean mayBeHiddenIn(ShardMap map, Source source) {
        return CodeCommands.callsDynamicCode(map, source.uses())
                || (source.kind().isWrite() && CodeCommands.firesDdl(map, source.uses()));
    }

    /** For a write that reaches the nodes, which {@link #watch} could not roll back and run again. */
    public static void refuseUnwatched(ShardMap map, Source write) throws SQLException {
        Optional<Routine> function = map.calledBy(write.uses())
                .filter(routine -> routine.reach().has(Reach.Trait.DDL))
                .findFirst();
        if (function.isPresent()) {
            throw Errors.refusal(
                    "function %s runs DDL, which cannot be followed from a write to a sharded or reference table"
                            .formatted(function.get().name()),
                    "Call it with SELECT, CALL or DO.");
        }
    }

    /**
     * Runs work on home, and makes the nodes follow any DDL that it turns out to hold. In that case the work is rolled
     * back and run a second time.
     */
    public static Result watch(StatementContext context, SqlWork<Result> work) throws SQLException {
        return CodeCommands.watch(context, work);
    }
}
