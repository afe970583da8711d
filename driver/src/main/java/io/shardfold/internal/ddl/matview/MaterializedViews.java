package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * CREATE and REFRESH MATERIALIZED VIEW. Home is left to run them if it can, and a shell's tripwire shows if it cannot, which
 * takes no guess about what the query's functions read. Then the driver runs the query, and home takes the rows from it.
 */
public final class MaterializedViews {
    /** Only a view that the role may refresh counts. Home has the right error for all else. */
    private static final String FIND = """
            SELECT oid::int8 FROM pg_catalog.pg_class
            WHERE oid = pg_catalog.to_regclass(?) AND relkind = 'm' AND pg_catalog.pg_has_role(relowner, 'USAGE')""";

    /** Refreshes of one view take turns, so that older rows cannot replace newer ones. The first number spells "SFMV". */
    private static final String TAKE_TURN = """
            SELECT pg_catalog.pg_advisory_xact_lock(1397116246, pg_catalog.hashtext(pg_catalog.concat(relnamespace, '.', relname)))
            FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass(?)""";

    private final StatementContext context;
    private final Request request;
    private final Ddl.Dispatch dispatch;
    private final Connection home;

    public MaterializedViews(StatementContext context, Request request, Ddl.Dispatch dispatch) throws SQLException {
        this.context = context;
        this.request = request;
        this.dispatch = dispatch;
        this.home = context.use(Node.HOME, Access.READ);
    }

    /** Call it inside a transaction. */
    public Result create() throws SQLException {
        Optional<Result> alone = onHomeAlone();
        context.maintenance().schemaChanged();
        Source source = request.source();
        TokenCursor in = source.cursor();
        in.moveTo(source.tokens().size() - 2);
        if (alone.isPresent()) {
            if (in.at("no", "data")) {
                prepareIfSharded();
            }
            return alone.get();
        }
        String definition = in.at("with", "data") ? in.textFrom(0) : source.canonical();
        onHome(request.with(source.withText(definition + " WITH NO DATA")), context.notices());
        MaterializedView view = named().orElseThrow();
        StagedRefresh rows = StagedRefresh.ofQuery(context, view, dispatch);
        Remake.stageable(context, view);
        return Result.ofCount(rows.apply(false));
    }

    /** Nothing depends on a new view, while by its first refresh something may be in the way. */
    private void prepareIfSharded() throws SQLException {
        // IF NOT EXISTS may have left an older one in its place.
        MaterializedView view =
                named().filter(found -> !found.definition().populated()).orElse(null);
        if (view != null && !view.isStageable() && !reach(view).sharded().isEmpty()) {
            remakeStageable(view);
        }
    }

    /** The view that has the name which the CREATE gives. */
    private Optional<MaterializedView> named() throws SQLException {
        TokenCursor in = request.source().cursor();
        in.skipTo("view");
        in.next();
        in.accept("if", "not", "exists");
        List<String> name = in.qualifiedName();
        return find(
                name.size() > 1
                        ? Quote.qualified(name)
                        : Quote.name(Rows.text(home, "SELECT current_schema"), name.get(0)));
    }

    private Reach reach(MaterializedView view) throws SQLException {
        return context.map().code().reachOf(view.query().uses());
    }

    /** Call it inside a transaction. */
    public Result refresh() throws SQLException {
        TokenCursor in = request.source().cursor();
        boolean valid = in.accept("refresh", "materialized", "view");
        boolean concurrently = in.accept("concurrently");
        String name = valid && in.peek().isName() ? Quote.qualified(in.qualifiedName()) : null;
        in.accept("with", "data");
        if (name == null || !in.atEnd()) {
            return onHome(request, context.notices());
        }
        Rows.run(home, TAKE_TURN, name);
        MaterializedView view = find(name).orElse(null);
        if (view == null) {
            return onHome(request, context.notices());
        }
        Reach reach = reach(view);
        boolean stageable = view.isStageable();
        if (stageable && !concurrently && reach.sharded().isEmpty() && !reach.dynamic()) {
            lockDefinition(view);
            Remake.tryPlain(context, view);
            view = find(name).orElseThrow();
        }
        Optional<Result> alone = stageable && !reach.sharded().isEmpty() ? Optional.empty() : onHomeAlone();
        if (alone.isPresent()) {
            return alone.get();
        }
        refreshFromNodes(view, concurrently);
        return Result.ofCount(0);
    }

    private void refreshFromNodes(MaterializedView view, boolean concurrently) throws SQLException {
        StagedRefresh rows = StagedRefresh.ofQuery(context, view, dispatch);
        if (view.isStageable()) {
            rows.apply(concurrently);
            requireSame(view);
        } else {
            remakeStageable(view);
            rows.apply(false);
        }
    }

    private void remakeStageable(MaterializedView view) throws SQLException {
        lockDefinition(view);
        Remake.stageable(context, view);
    }

    private void lockDefinition(MaterializedView view) throws SQLException {
        SchemaSync.keepUnchanged(context);
        requireSame(view);
    }

    /** No lock keeps the view from being replaced while its query runs. */
    private void requireSame(MaterializedView view) throws SQLException {
        if (!Rows.test(
                home, "SELECT pg_catalog.to_regclass(?) IS NOT DISTINCT FROM ?::oid", view.sqlName(), view.oid())) {
            throw Failures.retryTransaction("materialized view %s was replaced during its refresh"
                    .formatted(view.definition().name()));
        }
    }

    private Optional<MaterializedView> find(String name) throws SQLException {
        List<Long> found = Rows.query(home, FIND, row -> row.getLong(1), name);
        return found.isEmpty() ? Optional.empty() : Optional.of(MaterializedView.read(home, found.get(0)));
    }

    /** Empty, and undone, if the statement turns out to read a sharded table. */
    private Optional<Result> onHomeAlone() throws SQLException {
        SchemaSql.execute(home, "SAVEPOINT shardfold_alone");
        Notices notices = new Notices();
        Result result;
        try {
            result = onHome(request, notices);
        } catch (SQLException e) {
            if (Guards.shellReadBy(e).isEmpty()) {
                context.notices().add(notices.take());
                throw e;
            }
            SchemaSql.execute(home, "ROLLBACK TO shardfold_alone; RELEASE shardfold_alone");
            return Optional.empty();
        }
        context.notices().add(notices.take());
        SchemaSql.execute(home, "RELEASE shardfold_alone");
        return Optional.of(result);
    }

    private Result onHome(Request statement, Notices notices) throws SQLException {
        return Statements.execute(home, statement, notices);
    }
}
