package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statements that say CONCURRENTLY. They commit by themselves, and so cannot be part of an atomic commit. */
final class ConcurrentCommands {
    private static final String INDEXES = """
            SELECT indexrelid::regclass::text, indisvalid, pg_catalog.pg_get_indexdef(indexrelid)
            FROM pg_catalog.pg_index WHERE indrelid = ?::text::regclass
                AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conindid = indexrelid AND contype <> 'f')
                AND indexrelid NOT IN (SELECT inhrelid FROM pg_catalog.pg_inherits)""";
    private static final String TABLE_OF_INDEX =
            "SELECT indrelid FROM pg_catalog.pg_index WHERE indexrelid = pg_catalog.to_regclass(?)";

    /** For a connection that no cancel reaches. */
    private static final String WAIT_BRIEFLY = "SET lock_timeout = '2s'";

    private record Index(String sqlName, boolean valid, String definition) {}

    private ConcurrentCommands() {}

    /**
     * Builds on home, then on all nodes, and takes the index away everywhere if one fails. After a crash in between,
     * the same statement with IF NOT EXISTS builds what is missing. A unique index of a sharded table is built on the
     * nodes first, since any client would trust it as soon as home had it.
     */
    static Result createIndex(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        if (context.inTransaction()) {
            return command.onHome(); // For PostgreSQL's own error.
        }
        TokenCursor in = command.cursor();
        in.skipTo("on");
        in.accept("on");
        in.accept("only");
        Optional<Relation> table = in.peek().isName()
                ? command.resolve(in.qualifiedName()).filter(UtilityCommand::isOnNodes)
                : Optional.empty();
        if (table.isEmpty()) {
            return onHomeAlone(command);
        }
        Connection home = command.home();
        NameScope scope = context.scope();
        List<Node> nodes = command.nodes();
        List<Index> earlier = indexes(home, table.get());
        boolean nodesFirst = table.get().key() != null && command.cursor().at("create", "unique");
        List<Index> early = nodesFirst ? without(rehearse(command, scope, table.get()), earlier) : List.of();
        List<Index> added = new ArrayList<>(early);
        try {
            if (!early.isEmpty()) {
                context.maintenance().upkeep(nodes, (node, connection) -> build(connection, table.get(), early, early));
            }
            Result result = Guards.allowingDdlAlone(home, command::onHome);
            List<Index> wanted =
                    indexes(home, table.get()).stream().filter(Index::valid).toList();
            List<Index> late = without(without(wanted, earlier), early);
            added.addAll(late);
            context.maintenance().upkeep(nodes, (node, connection) -> build(connection, table.get(), wanted, late));
            return context.maintenance().change(() -> {
                SchemaSync.lock(context);
                DefinitionCommands.publish(context, true, CatalogScope.EVERYTHING);
                return result;
            });
        } catch (SQLException e) {
            // With a commit in doubt, all servers have the index and its claims may be in force.
            if (!"08007".equals(e.getSQLState())) {
                added.forEach(index -> discard(context, scope, nodes, index, e));
            }
            throw e;
        }
    }

    /** The indexes that the table's empty shell would have after the command, or none if that fails or has to wait. */
    private static List<Index> rehearse(UtilityCommand command, NameScope scope, Relation table) throws SQLException {
        return command.context()
                .side()
                .call(
                        Node.HOME,
                        scope,
                        home -> Guards.allowingDdlAlone(home, () -> {
                            SchemaSql.execute(home, "BEGIN; " + WAIT_BRIEFLY);
                            try {
                                SchemaSql.execute(home, ordinaryForm(command));
                                return indexes(home, table);
                            } catch (SQLException forTheCommandToReport) {
                                return List.<Index>of();
                            } finally {
                                SchemaSql.execute(home, "ROLLBACK");
                            }
                        }));
    }

    private static List<Index> without(List<Index> indexes, List<Index> others) {
        return indexes.stream().filter(index -> !others.contains(index)).toList();
    }

    /**
     * DROP INDEX and DETACH PARTITION. Where the nodes are concerned they run as ordinary, atomic DDL: neither reads any
     * rows, so the table is locked only for a moment.
     */
    static Result remove(UtilityCommand command) throws SQLException {
        TokenCursor in = command.cursor();
        boolean index = in.accept("drop", "index", "concurrently");
        in.accept("alter", "table");
        in.accept("if", "exists");
        in.accept("only");
        if (command.context().inTransaction() || !in.peek().isName()) {
            return command.onHome(); // For PostgreSQL's own error.
        }
        List<String> name = in.qualifiedName();
        boolean illegal = index && (in.at(",") || in.at("cascade"));
        if (illegal || !(index ? isIndexOnNodes(command, name) : command.isOnNodes(name))) {
            return onHomeAlone(command);
        }
        return DefinitionCommands.change(command.rewritten(ordinaryForm(command)));
    }

    private static String ordinaryForm(UtilityCommand command) {
        TokenCursor in = command.cursor();
        in.skipTo("concurrently");
        return new Splice(command.source().canonical())
                .replace(in.peek().span(), "")
                .text();
    }

    static boolean isIndexOnNodes(UtilityCommand command, List<String> name) throws SQLException {
        ShardMap map = command.context().map();
        return Rows.query(command.home(), TABLE_OF_INDEX, row -> row.getLong(1), Quote.qualified(name)).stream()
                .anyMatch(oid ->
                        map.relation(oid).filter(UtilityCommand::isOnNodes).isPresent());
    }

    private static Result onHomeAlone(UtilityCommand command) throws SQLException {
        Result result = command.onHome();
        command.context().maintenance().schemaChanged();
        return result;
    }

    /** A node that has the name of an added index was out of reach when another of that name was discarded. */
    private static List<Index> build(Connection node, Relation table, List<Index> wanted, List<Index> added)
            throws SQLException {
        Map<String, Boolean> valid =
                indexes(node, table).stream().collect(Collectors.toMap(Index::sqlName, Index::valid));
        List<Index> missing = wanted.stream()
                .filter(index -> added.contains(index) || !valid.getOrDefault(index.sqlName(), false))
                .toList();
        for (Index index : missing) {
            SchemaSql.execute(node, "DROP INDEX CONCURRENTLY IF EXISTS " + index.sqlName());
            SchemaSql.execute(node, index.definition().replaceFirst("INDEX", "INDEX CONCURRENTLY"));
        }
        return missing;
    }

    /**
     * Home comes first and whatever becomes of the nodes, since its definitions are the ones that count. The
     * statement may have been cancelled, so this runs apart from it and waits only briefly. A drop that tires of waiting
     * for a transaction leaves the index invalid.
     */
    private static void discard(
            StatementContext context, NameScope scope, List<Node> nodes, Index index, SQLException failure) {
        for (Node server : Stream.concat(Stream.of(Node.HOME), nodes.stream()).toList()) {
            try {
                context.side().run(server, scope, connection -> {
                    SchemaSql.execute(connection, WAIT_BRIEFLY);
                    SchemaSql.execute(connection, "DROP INDEX CONCURRENTLY IF EXISTS " + index.sqlName());
                });
            } catch (SQLException e) {
                failure.addSuppressed(e);
            }
        }
    }

    private static List<Index> indexes(Connection server, Relation table) throws SQLException {
        return Rows.records(server, INDEXES, Index.class, table.sqlName());
    }
}
