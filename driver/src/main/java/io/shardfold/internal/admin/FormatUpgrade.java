package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Brings a cluster that an earlier release made to this release's format, when the first connection to it opens. The nodes
 * go first, so that an upgrade which was cut short is begun again by the next connection.
 */
public final class FormatUpgrade {
    /**
     * Nodes of format 1 do not know their home, so home must show that it is no copy. OIDs rise with time: the original
     * database is older than its catalog, whose first table is older than its functions. A copy of a template is younger
     * than its tables, and a dump is restored functions first.
     */
    private static final String IS_ORIGINAL = """
            SELECT d.oid < m.oid AND m.oid < 'shardfold.caller()'::regprocedure::oid
            FROM pg_catalog.pg_database d, pg_catalog.pg_class m
            WHERE d.datname = pg_catalog.current_database() AND m.oid = 'shardfold.member'::regclass""";

    private FormatUpgrade() {}

    /** For a session that has just been opened. */
    public static void ifOutdated(Session session) throws SQLException {
        if (session.knowsNodes() || !Catalog.isOutdated(session.anyServer())) {
            return;
        }
        boolean readOnly = session.transactions().isReadOnly();
        session.transactions().setReadOnly(false);
        session.command(0, context -> context.maintenance().run(() -> upgrade(context)));
        session.transactions().setReadOnly(readOnly);
    }

    /** A copy of home is upgraded alone. Its nodes follow when it takes them over. */
    private static boolean upgrade(StatementContext context) throws SQLException {
        SchemaSync.lock(context);
        Connection home = context.use(Node.HOME, Access.WRITE);
        if (!Catalog.isOutdated(home)) {
            return false;
        }
        boolean original = Rows.test(home, IS_ORIGINAL);
        Catalog.install(home);
        context.maintenance().schemaChanged();
        if (original) {
            new NodeTakeover(context).ifUnclaimed();
        }
        return true;
    }
}
