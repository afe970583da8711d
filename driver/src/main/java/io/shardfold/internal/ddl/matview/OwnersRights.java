package io.shardfold.internal.ddl.matview;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** PostgreSQL runs a materialized view's query as its owner, whoever refreshes it. */
final class OwnersRights {
    private OwnersRights() {}

    /** Runs work as the owner, on all servers. If it fails, the rollback that must follow restores the role. */
    static <T> T around(StatementContext context, MaterializedView view, SqlWork<T> work) throws SQLException {
        String owner = view.definition().owner();
        if (owner.equals(context.scope().role())) {
            return work.run();
        }
        String before = Rows.text(context.use(Node.HOME, Access.WRITE), "SHOW role");
        context.control(Source.canonical("SET LOCAL ROLE " + Quote.name(owner)));
        T result = work.run();
        context.control(Source.canonical("SET LOCAL ROLE " + Quote.name(before)));
        return result;
    }

    /**
     * The same for work that runs the view's query. In a real refresh the owner's code cannot switch back to the role that
     * has logged in, but here it could. So a role with more rights is refused if the query runs such code.
     */
    static <T> T forQuery(StatementContext context, MaterializedView view, SqlWork<T> work) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        String owner = view.definition().owner();
        if (!owner.equals(context.scope().role())
                && !Rows.test(home, "SELECT pg_catalog.pg_has_role(?::name, session_user, 'MEMBER')", owner)) {
            Reach reach = context.map().code().reachOf(view.query().uses());
            Optional<String> code = reach.dynamic() || reach.has(Reach.Trait.SETS_SETTING)
                    ? Optional.of("code that may change settings")
                    : SchemaSql.readingCatalogs(
                                    home, () -> Rows.texts(home, MaterializedView.sql("foreign-code"), view.oid()))
                            .stream()
                            .findFirst()
                            .map(name -> "function " + name);
            if (code.isPresent()) {
                throw Errors.refusal(
                        "materialized view %s runs %s, which could take this session's rights in place of its owner's"
                                .formatted(view.definition().name(), code.get()),
                        "Connect as role %s to refresh it.".formatted(Quote.name(owner)));
            }
        }
        return around(context, view, work);
    }
}
