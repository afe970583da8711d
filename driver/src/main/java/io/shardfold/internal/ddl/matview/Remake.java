package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.SqlText;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.postgresql.util.ServerErrorMessage;

/**
 * Changes the stored query of a materialized view, which PostgreSQL allows only by making the view anew. The new one gets all
 * that the old one had but its rows, and takes its place in the views, rules, policies and functions that name it.
 * Materialized views that name it must be made anew in turn, and become stageable so that they can keep their rows.
 * None of this concerns the nodes, since what depends on a materialized view is only on home.
 */
final class Remake {
    /** The states of an object that is in the way, or another role's. */
    private static final Set<String> OBSTACLES = Set.of("2BP01", "42501", "42P16", "42P13", "0A000");

    private final StatementContext context;
    private final Connection home;
    private final List<MaterializedView> family = new ArrayList<>();

    private Remake(StatementContext context) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
    }

    /** Gives a view its plain query back, and so takes its rows. If anything is in the way it stays as it is, and works as well. */
    static void tryPlain(StatementContext context, MaterializedView view) throws SQLException {
        Remake remake = new Remake(context);
        SchemaSql.execute(remake.home, "SAVEPOINT shardfold_plain");
        try {
            remake.replace(view, false);
            context.maintenance().schemaChanged();
        } catch (SQLException e) {
            if (!OBSTACLES.contains(String.valueOf(e.getSQLState()))) {
                throw e;
            }
            SchemaSql.execute(remake.home, "ROLLBACK TO shardfold_plain");
        }
        SchemaSql.execute(remake.home, "RELEASE shardfold_plain");
    }

    /** Leaves the view without rows. */
    static void stageable(StatementContext context, MaterializedView view) throws SQLException {
        try {
            new Remake(context).replace(view, true);
        } catch (SQLException e) {
            ServerErrorMessage sent = Errors.sent(e);
            if (sent == null || !OBSTACLES.contains(String.valueOf(e.getSQLState()))) {
                throw e;
            }
            String obstacle = Objects.requireNonNullElse(sent.getDetail(), String.valueOf(sent.getMessage()));
            throw Errors.refusal(
                    "materialized view %s must be made anew before it can read sharded tables, but: %s"
                            .formatted(
                                    view.definition().name(),
                                    obstacle.replace(
                                            setAside(view), view.definition().name())),
                    "Refresh it once as a role that owns all that depends on it. Drop what uses its row type for that one refresh.");
        }
        context.maintenance().schemaChanged();
    }

    private void replace(MaterializedView view, boolean stageable) throws SQLException {
        for (String oid : texts("family", view.oid())) {
            family.add(MaterializedView.read(home, Long.parseLong(oid)));
        }
        // All definitions are printed while the old views still have their names.
        List<String> steps = new ArrayList<>();
        for (MaterializedView old : family) {
            steps.add("ALTER MATERIALIZED VIEW %s RENAME TO %s".formatted(old.sqlName(), setAside(old)));
            steps.add(old.create(stageable || old.oid() != view.oid()));
            steps.add("ALTER MATERIALIZED VIEW %s OWNER TO %s"
                    .formatted(old.sqlName(), Quote.name(old.definition().owner())));
        }
        steps.addAll(texts("readers", family.stream().map(MaterializedView::oid).toArray(Long[]::new)));
        steps.add("DROP MATERIALIZED VIEW "
                + SqlText.list(family, old -> Quote.name(old.definition().schema(), setAside(old))));
        List<StagedRefresh> keptRows = new ArrayList<>();
        for (MaterializedView old : family) {
            steps.addAll(texts("belongings", old.oid()));
            if (old.oid() != view.oid() && old.definition().populated()) {
                // This changes nothing, and takes the lock that keeps a refresh from slipping in.
                SchemaSql.execute(
                        home,
                        "ALTER MATERIALIZED VIEW %s OWNER TO %s"
                                .formatted(
                                        old.sqlName(),
                                        Quote.name(old.definition().owner())));
                keptRows.add(StagedRefresh.ofPresentRows(context, old));
            }
        }
        SchemaSql.execute(home, Map.of("standard_conforming_strings", "on", "default_tablespace", ""), steps);
        for (StagedRefresh rows : keptRows) {
            rows.apply(false);
        }
    }

    private List<String> texts(String query, Object parameter) throws SQLException {
        return SchemaSql.readingCatalogs(home, () -> {
            SchemaSql.execute(home, "SET LOCAL standard_conforming_strings = on");
            return Rows.texts(home, MaterializedView.sql(query), parameter);
        });
    }

    private static String setAside(MaterializedView view) {
        return "shardfold_replaced_" + view.oid();
    }
}
