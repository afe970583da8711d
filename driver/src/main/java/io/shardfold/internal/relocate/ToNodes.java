package io.shardfold.internal.relocate;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.effects.claims.EarlyClaims;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.MoveIndexes;
import io.shardfold.internal.move.RowPipe;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.NodeShare;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.TableDrafts;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The nodes as the destination of tables that get a shard key, or another one. */
final class ToNodes implements Destination {
    private final StatementContext context;
    private final List<Long> family;
    private final List<MovableTable> tables;
    private final boolean fromHome;
    private final ShardMap map;
    private final TableDrafts drafts;
    private final EarlyClaims claims;
    private final Map<Node, List<String>> helperIndexes = new HashMap<>();
    private List<SchemaObject> uncheckedKeys = List.of();

    /** The family includes any table that becomes a reference table at the same time. Those are copied in the switch. */
    ToNodes(StatementContext context, List<Long> family, List<MovableTable> tables, boolean fromHome)
            throws SQLException {
        this.context = context;
        this.family = family;
        this.tables = tables;
        this.fromHome = fromHome;
        this.map = context.map();
        this.drafts = new TableDrafts(context, family, !fromHome);
        this.claims = new EarlyClaims(context, family);
    }

    @Override
    public List<Node> servers() {
        return map.nodesWithRows();
    }

    @Override
    public String nameOf(String table) {
        return drafts.onDrafts(table);
    }

    @Override
    public Optional<String> obstacle() throws SQLException {
        return drafts.obstacle();
    }

    @Override
    public void open() throws SQLException {
        drafts.createTables();
    }

    @Override
    public void load(RowPipe pipe, Connection source, MovableTable table) throws SQLException {
        pipe.split(source, table, bucket -> servers().indexOf(map.owner(bucket)));
    }

    @Override
    public Map<Node, Replay> complete(String inbox) throws SQLException {
        List<MovableTable> copies =
                tables.stream().map(table -> table.renamed(this::nameOf)).toList();
        new TableTransfer(context).analyze(servers(), copies);
        drafts.createIndexes();
        claims.build(this::nameOf);
        Map<Node, Replay> replays = new LinkedHashMap<>();
        for (NodeShare share : NodeShare.read(context.use(Node.HOME, Access.WRITE))) {
            if (servers().contains(share.node())) {
                Connection server = context.use(share.node(), Access.WRITE);
                Replay replay = new Replay(server, copies, inbox, share.buckets());
                replays.put(share.node(), replay);
                helperIndexes.put(share.node(), MoveIndexes.onBuckets(server, replay.keyless()));
            }
        }
        return replays;
    }

    @Override
    public void takeOver() throws SQLException {
        for (Map.Entry<Node, List<String>> drops : helperIndexes.entrySet()) {
            Rows.runAll(context.use(drops.getKey(), Access.WRITE), drops.getValue());
        }
        uncheckedKeys = drafts.putInPlace();
        claims.arm(UnaryOperator.identity());
        Connection home = context.use(Node.HOME, Access.WRITE);
        SqlAction moveTheRest = () -> {
            new TableTransfer(context).replicate(family, map.nodes());
            if (fromHome) {
                ChangeLog.takeOff(home, tables);
                TableTransfer.empty(home, tables);
            }
        };
        SchemaSync.reconcile(context, moveTheRest, uncheckedKeys);
    }

    @Override
    public void tidyUp() throws SQLException {
        List<String> validations = uncheckedKeys.stream()
                .flatMap(key -> key.properties().stream())
                .map(SchemaObject.Property::set)
                .toList();
        context.maintenance().upkeep(map.nodes(), (node, server) -> {
            SchemaSql.execute(server, validations);
            EarlyClaims.forgetDropped(server);
            return node;
        });
    }
}
