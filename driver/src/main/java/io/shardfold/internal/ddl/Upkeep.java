package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.SchemaSql;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** VACUUM, ANALYZE, CLUSTER and REINDEX. They change no rows, so each server runs them on its own. */
final class Upkeep {
    private static final String CLUSTERED_INDEX = """
            SELECT c.relname FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
            WHERE indrelid = ?::oid AND indisclustered""";

    /** A statement that may differ from node to node. */
    private interface ForNode {
        String sql(Node node);
    }

    private Upkeep() {}

    static Result run(Command command) throws SQLException {
        Session session = command.session();
        Result result = session.inTransaction()
                ? Guards.allowingDdl(command.home(), command::onHome)
                : Guards.allowingDdlAlone(command.home(), command::onHome);
        TokenCursor in = command.cursor();
        String verb = in.next().value();
        if (in.at("(")) {
            in.skip();
        }
        Optional<ForNode> statement =
                switch (verb) {
                    case "reindex" -> reindex(command, in);
                    case "cluster" -> cluster(command, in);
                    default -> vacuum(command, in);
                };
        if (statement.isPresent()) {
            session.upkeep(command.nodes(), (node, connection) -> {
                SchemaSql.execute(connection, statement.get().sql(node));
                return node;
            });
        }
        return result;
    }

    private static Optional<ForNode> vacuum(Command command, TokenCursor in) throws SQLException {
        while (in.atAny(Set.of("full", "freeze", "verbose", "analyze", "analyse"))) {
            in.next();
        }
        if (in.atEnd()) {
            return asWritten(command);
        }
        String head = in.textFrom(0);
        String tables = NamedTable.onNodes(command, NamedTable.list(in));
        return tables.isEmpty() ? Optional.empty() : Optional.of(node -> head + " " + tables);
    }

    /** Only home is sure to know which index a table is clustered on, and by now it does. */
    private static Optional<ForNode> cluster(Command command, TokenCursor in) throws SQLException {
        in.accept("verbose");
        if (in.atEnd()) {
            return asWritten(command);
        }
        List<String> name = in.qualifiedName();
        Optional<Relation> table =
                command.resolve(in.accept("on") ? in.qualifiedName() : name).filter(Command::isOnNodes);
        if (table.isEmpty()) {
            return Optional.empty();
        }
        List<String> index =
                Rows.texts(command.home(), CLUSTERED_INDEX, table.get().oid());
        return index.isEmpty()
                ? asWritten(command)
                : Optional.of(
                        node -> "CLUSTER %s USING %s".formatted(table.get().sqlName(), Quote.name(index.get(0))));
    }

    private static Optional<ForNode> reindex(Command command, TokenCursor in) throws SQLException {
        String kind = in.next().value();
        in.accept("concurrently");
        String head = in.textFrom(0);
        return switch (kind) {
            case "index" ->
                Concurrently.isIndexOnNodes(command, in.qualifiedName()) ? asWritten(command) : Optional.empty();
            case "table" -> command.isOnNodes(in.qualifiedName()) ? asWritten(command) : Optional.empty();
            case "schema" -> in.name().startsWith("pg_temp") ? Optional.empty() : asWritten(command);
            default -> Optional.of(node -> head + " " + Quote.name(node.database()));
        };
    }

    private static Optional<ForNode> asWritten(Command command) {
        return Optional.of(node -> command.source().canonical());
    }
}
