package io.shardfold.internal.relocate;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.effects.claims.EarlyClaims;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.Attempt;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.RawRows;
import io.shardfold.internal.move.RowPipe;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Home as the destination of tables that stop being sharded. The rows go straight into the shells, which views and grants
 * are bound to. Clients have home describe their statements against those, so they may be written but not altered.
 */
final class ToHome implements Destination {
    /** What could only be suspended with a lock. A cascade fires a child's statement triggers even if it finds no row. */
    private static final String OBSTACLES = """
            WITH moving AS (SELECT unnest(?::oid[]) AS id)
            SELECT format('foreign key %s refers to %s, which stays sharded', name, parent::regclass)
            FROM shardfold.foreign_keys WHERE relation IN (TABLE moving) AND parent_sharded AND NOT stands_in
            UNION ALL
            SELECT format('%s has the statement trigger %s', tgrelid::regclass, tgname)
            FROM pg_trigger JOIN pg_proc f ON f.oid = tgfoid
            WHERE tgrelid IN (TABLE moving UNION SELECT conrelid FROM pg_constraint WHERE confrelid IN (TABLE moving))
              AND tgtype & 1 = 0 AND tgtype & (4 | 8 | 16) <> 0 AND tgenabled <> 'D' AND pronamespace <> 'shardfold'::regnamespace
              AND NOT shardfold.is_left_to_driver(tgqual)
            UNION ALL
            SELECT format('%s has the rule %s', ev_class::regclass, rulename) FROM pg_rewrite WHERE ev_class IN (TABLE moving)""";

    private final StatementContext context;
    private final Connection home;
    private final List<Long> family;
    private final List<MovableTable> tables;

    ToHome(StatementContext context, List<Long> family, List<MovableTable> tables) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.family = family;
        this.tables = tables;
    }

    @Override
    public List<Node> servers() {
        return List.of(Node.HOME);
    }

    @Override
    public String nameOf(String table) {
        return table;
    }

    @Override
    public Optional<String> obstacle() throws SQLException {
        return RawRows.mayRejectRows(home, tables)
                ? Optional.of(
                        "a table has a NOT VALID constraint, a cycle of foreign keys or forced row-level security")
                : Rows.texts(home, OBSTACLES, (Object) family.toArray(Long[]::new)).stream()
                        .findFirst();
    }

    @Override
    public void open() throws SQLException {
        Object roots = MovableTable.roots(tables).toArray(String[]::new);
        Attempt.repeat(
                context, "lock the tables on home", attempt -> context.side().run(Node.HOME, context.scope(), aside -> {
                    Rows.run(aside, "SET lock_timeout = " + attempt.patience().toMillis());
                    Rows.run(aside, "CALL shardfold.silence_row_triggers(?::text[]::regclass[])", roots);
                }));
        Guards.removeTripwires(home);
        EarlyClaims.register(context, family);
    }

    @Override
    public void load(RowPipe pipe, Connection source, MovableTable table) throws SQLException {
        pipe.send(source, table.select(table.allRows()));
    }

    @Override
    public Map<Node, Replay> complete(String inbox) throws SQLException {
        new TableTransfer(context).analyze(servers(), tables);
        return Map.of(Node.HOME, new Replay(home, tables, inbox, null));
    }

    @Override
    public void takeOver() throws SQLException {
        SchemaSync.reconcile(context, () -> {});
    }

    @Override
    public void tidyUp() throws SQLException {
        context.maintenance().upkeep(context.map().nodes(), (node, server) -> {
            EarlyClaims.forgetDropped(server);
            return node;
        });
    }
}
