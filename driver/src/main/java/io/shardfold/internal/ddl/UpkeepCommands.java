package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** VACUUM, ANALYZE, CLUSTER and REINDEX. They change no rows, so each server runs them on its own. */
final class UpkeepCommands {
    private static final String CLUSTER_USING = """
            SELECT pg_catalog.format('CLUSTER %s USING %I', ?::text, c.relname)
            FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
            WHERE indrelid = ?::oid AND indisclustered""";

    private UpkeepCommands() {}

    static Result run(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        Result result = context.inTransaction()
                ? Guards.allowingDdl(command.home(), command::onHome)
                : Guards.allowingDdlAlone(command.home(), command::onHome);
        TokenCursor in = command.cursor();
        String verb = in.next().value();
        if (in.at("(")) {
            in.skip();
        }
        switch (verb) {
            case "reindex" -> reindex(command, in);
            case "cluster" -> cluster(command, in);
            default -> vacuum(command, in);
        }
        return result;
    }

    private static void vacuum(UtilityCommand command, TokenCursor in) throws SQLException {
        while (in.atAny(Set.of("full", "freeze", "verbose", "analyze", "analyse"))) {
            in.next();
        }
        String head = in.textFrom(0);
        boolean all = in.atEnd();
        String tables = all ? "" : command.tablesOnNodes(in);
        if (all || !tables.isEmpty()) {
            onNodes(command, node -> head + " " + tables);
        }
    }

    /** Only home is sure to know which index a table is clustered on, and by now it does. */
    private static void cluster(UtilityCommand command, TokenCursor in) throws SQLException {
        in.accept("verbose");
        List<String> named = List.of();
        if (!in.atEnd()) {
            List<String> name = in.qualifiedName();
            Optional<Relation> table =
                    command.resolve(in.accept("on") ? in.qualifiedName() : name).filter(UtilityCommand::isOnNodes);
            if (table.isEmpty()) {
                return;
            }
            named = Rows.texts(
                    command.home(),
                    CLUSTER_USING,
                    table.get().sqlName(),
                    table.get().oid());
        }
        String sql = named.isEmpty() ? command.source().canonical() : named.get(0);
        onNodes(command, node -> sql);
    }

    private static void reindex(UtilityCommand command, TokenCursor in) throws SQLException {
        String kind = in.next().value();
        in.accept("concurrently");
        String head = in.textFrom(0);
        if (kind.equals("database") || kind.equals("system")) {
            onNodes(command, node -> head + " " + Quote.name(node.database()));
        } else if (switch (kind) {
            case "index" -> ConcurrentCommands.isIndexOnNodes(command, in.qualifiedName());
            case "table" -> command.isOnNodes(in.qualifiedName());
            default -> !in.name().startsWith("pg_temp");
        }) {
            onNodes(command, node -> command.source().canonical());
        }
    }

    private static void onNodes(UtilityCommand command, Function<Node, String> sql) throws SQLException {
        command.context().maintenance().upkeep(command.nodes(), (node, connection) -> {
            SchemaSql.execute(connection, sql.apply(node));
            return node;
        });
    }
}
