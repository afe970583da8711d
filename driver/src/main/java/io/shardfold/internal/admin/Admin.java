package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.util.ServerErrorMessage;

/**
 * Runs statements that call admin functions.
 *
 * <p>Home runs the statement itself, against SQL functions that only note their arguments, so a call can be written in
 * any way that PostgreSQL allows. The driver then carries out the calls in the order in which home made them.
 */
public final class Admin {
    private static final Pattern UNDEFINED = Pattern.compile(" (\\w+)\\(");

    /** Calls that are made as one. A move has transactions of its own. */
    private record Step(List<AdminCall> calls, boolean isMove) {}

    private final StatementContext context;
    private final Request request;
    private final boolean ownTransaction;
    private final Deque<Step> steps = new ArrayDeque<>();

    private Admin(StatementContext context, Request request) {
        this.context = context;
        this.request = request;
        this.ownTransaction = !context.inTransaction();
    }

    /** Whether this is a query that calls an admin function, itself or through the view of activity. */
    public static boolean handles(Source source) {
        return source.kind() == Source.Kind.QUERY
                && (ActivityReport.isReadBy(source)
                        || (source.canonical().indexOf('(') >= 0
                                && !AdminFunction.calledIn(source).isEmpty()));
    }

    /** The canonical text with each admin function in the schema where home has it. */
    public static String qualified(Source source) {
        Splice splice = new Splice(source.canonical());
        AdminFunction.calledIn(source)
                .forEach((name, function) -> splice.replace(name, " shardfold." + function.sqlName()));
        return splice.text();
    }

    /** Runs a statement that this class {@link #handles}. It commits by itself unless a transaction is open. */
    public static Result run(StatementContext context, Request request) throws SQLException {
        return new Admin(context, request).run();
    }

    /** Adds the remedy to the error that a function or a DO block gets when it calls an admin function. */
    public static SQLException explain(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        if (sent == null || !"42883".equals(sent.getSQLState())) {
            return error;
        }
        Matcher name = UNDEFINED.matcher(String.valueOf(sent.getMessage()));
        if (!name.find() || AdminFunction.named(name.group(1)).isEmpty()) {
            return error;
        }
        return Errors.refusal(
                name.group(1) + " was called where the Shardfold driver cannot see it",
                "Call it in a SELECT statement of its own, not in a function, a DO block or another kind of statement.");
    }

    /** A move starts only when what came before it has been committed. */
    private Result run() throws SQLException {
        Result result = context.maintenance().run(() -> {
            Deque<AdminCall> commands = new ArrayDeque<>();
            Result rows = evaluate(commands);
            while (!commands.isEmpty()) {
                steps.add(takeStep(commands));
            }
            performUpToMove();
            return rows;
        });
        while (!steps.isEmpty()) {
            if (steps.peek().isMove()) {
                perform(steps.remove());
            } else {
                context.maintenance().perform(this::performUpToMove);
            }
        }
        return result;
    }

    private Step takeStep(Deque<AdminCall> commands) throws SQLException {
        List<AdminCall> calls = new ArrayList<>(List.of(commands.remove()));
        AdminFunction function = calls.get(0).function();
        while (!commands.isEmpty() && function.goesWith(commands.peek().function())) {
            calls.add(commands.remove());
        }
        boolean movesTables = ownTransaction && function.placesTables() && TableMoves.areLarge(context, calls);
        return new Step(calls, movesTables || function.movesBuckets());
    }

    private void performUpToMove() throws SQLException {
        List<Step> quick = new ArrayList<>();
        while (!steps.isEmpty() && !steps.peek().isMove()) {
            quick.add(steps.remove());
        }
        SqlAction all = () -> {
            for (Step step : quick) {
                perform(step);
            }
        };
        if (!quick.isEmpty()) {
            context.maintenance().givingWay(all.asWork());
        }
    }

    private Result evaluate(Deque<AdminCall> commands) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        CallCollector collector = new CallCollector(context, this::report);
        if (Catalog.version(home) == 0) {
            List<AdminFunction> functions =
                    List.copyOf(AdminFunction.calledIn(request.source()).values());
            if (!functions.isEmpty() && isUsersOwn(home, functions)) {
                return collector.execute(request);
            }
            if (functions.stream().noneMatch(AdminFunction::worksWithoutNodes)) {
                throw NodeFunctions.noneYet();
            }
            SchemaSync.lock(context);
            if (Catalog.version(home) == 0) {
                Catalog.install(context.use(Node.HOME, Access.WRITE));
            }
        }

        return collector.run(request.with(Source.canonical(qualified(request.source()))), commands);
    }

    /** Until there is a catalog the driver passes everything through, calls to Citus or to a stand-in for it included. */
    private static boolean isUsersOwn(Connection home, List<AdminFunction> functions) throws SQLException {
        return Rows.test(
                home,
                "SELECT EXISTS (SELECT FROM pg_proc WHERE proname = ? AND pg_function_is_visible(oid))",
                functions.get(0).sqlName());
    }

    private void perform(Step step) throws SQLException {
        AdminCall call = step.calls().get(0);
        requireFreshSnapshots(call);
        switch (call.function()) {
            case SHARDFOLD_ADD_NODE -> addNodes(step.calls());
            case SHARDFOLD_UPDATE_NODE -> new NodeFunctions(context).update(call);
            case SHARDFOLD_REMOVE_NODE -> new NodeFunctions(context).remove(call);
            case SHARDFOLD_TAKE_OVER_NODES -> new NodeTakeover(context).fromAnyHome();
            case SHARDFOLD_ADD_REPLICA -> new ReplicaFunctions(context).add(call);
            case SHARDFOLD_REMOVE_REPLICA -> new ReplicaFunctions(context).remove(call);
            case SHARDFOLD_REBALANCE -> new BucketFunctions(context).rebalance(call);
            case SHARDFOLD_DRAIN_NODE -> new BucketFunctions(context).drain(call);
            case SHARDFOLD_UNDRAIN_NODE -> new BucketFunctions(context).undrain(call);
            case SHARDFOLD_ISOLATE_KEY -> new BucketFunctions(context).isolate(call);
            case CREATE_DISTRIBUTED_TABLE,
                    SHARDFOLD_DISTRIBUTE,
                    CREATE_REFERENCE_TABLE,
                    UNDISTRIBUTE_TABLE,
                    ALTER_DISTRIBUTED_TABLE -> {
                if (step.isMove()) {
                    TableMoves.online(context, step.calls());
                } else {
                    TableMoves.locked(context, step.calls());
                }
            }
            case CREATE_DISTRIBUTED_FUNCTION -> new DistributionFunctions(context).distributeFunction(call);
            case SHARDFOLD_ALLOW_CROSSING -> new DistributionFunctions(context).allowCrossing(call);
            default -> throw new IllegalArgumentException(call.function() + " is not a command");
        }
    }

    /** Tables that have waited for nodes are spread over all of these. */
    private void addNodes(List<AdminCall> calls) throws SQLException {
        for (AdminCall call : calls) {
            new NodeFunctions(context).add(call);
        }
        TableMoves.carryOutPlans(context);
    }

    private List<List<?>> report(AdminCall call) throws SQLException {
        return switch (call.function()) {
            case RUN_COMMAND_ON_WORKERS -> new NodeCommands(context, ownTransaction).onWorkers(call);
            case RUN_COMMAND_ON_COLOCATED_PLACEMENTS -> new NodeCommands(context, ownTransaction).onPlacements(call);
            case SHARDFOLD_REBALANCE_PLAN -> new BucketFunctions(context).plan();
            case SHARDFOLD_NODE_SIZES -> new BucketFunctions(context).sizes();
            case SHARDFOLD_CREATE_RESTORE_POINT -> RestorePoints.create(context, call);
            case SHARDFOLD_ACTIVITY -> ActivityReport.rows(context);
            case SHARDFOLD_VERIFY -> new ClusterVerifier(context).problems();
            default -> throw new IllegalArgumentException(call.function() + " is not a report");
        };
    }

    /** A snapshot from before the locks would not show the rows committed since, and they would be lost. */
    private void requireFreshSnapshots(AdminCall call) throws SQLException {
        if (!ownTransaction
                && Rows.test(
                        context.use(Node.HOME, Access.READ),
                        "SELECT current_setting('transaction_isolation') IN ('repeatable read', 'serializable')")) {
            throw Errors.refusal(
                    call.function().sqlName() + " cannot run in a REPEATABLE READ or SERIALIZABLE transaction",
                    "Call it in a READ COMMITTED transaction, or outside of any.");
        }
    }
}
