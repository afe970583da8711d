package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** TRUNCATE and LOCK, which the nodes repeat for those of the tables that they have. */
final class TableCommands {
    /** The named tables, with their partitions and, for CASCADE, all that refer to any of these. */
    private static final String TRUNCATED = """
            WITH RECURSIVE link (parent, child) AS (
                SELECT inhparent, inhrelid FROM pg_catalog.pg_inherits
                UNION ALL SELECT confrelid, conrelid FROM pg_catalog.pg_constraint WHERE contype = 'f' AND ?),
            truncated (oid) AS (
                SELECT pg_catalog.unnest(?::text[]::regclass[])::oid
                UNION SELECT child FROM truncated JOIN link ON parent = oid)
            SELECT oid FROM truncated""";

    private TableCommands() {}

    /** Sequences live on home, so RESTART IDENTITY is not for the nodes. */
    static Result truncate(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.maintenance().change(() -> {
            Result result = Guards.maintenance(command.home(), command::onHome);
            String tables = truncatedOnNodes(command);
            if (!tables.isEmpty()) {
                context.onEach(command.nodes(), Access.WRITE, Guards.unguarded(List.of("TRUNCATE " + tables)));
                Claims.settle(context);
            }
            return result;
        });
    }

    /** Outside a transaction, home gives PostgreSQL's own error. */
    static Result lock(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.inTransaction()
                ? context.maintenance().givingWay(() -> lockEverywhere(command))
                : command.onHome();
    }

    private static Result lockEverywhere(UtilityCommand command) throws SQLException {
        Result result = command.onHome();
        TokenCursor in = command.cursor();
        in.expect("lock");
        in.accept("table");
        String tables = command.tablesOnNodes(in);
        String mode = command.source().canonical().substring(in.offset());
        // One node after another, so that two sessions which take locks cannot each wait for the other.
        for (Node node : tables.isEmpty() ? List.<Node>of() : command.nodes()) {
            SchemaSql.execute(command.context().use(node, Access.WRITE), "LOCK TABLE %s %s".formatted(tables, mode));
        }
        return result;
    }

    /** A cascade is followed on home, because it can pass through foreign keys that the nodes do not have. */
    private static String truncatedOnNodes(UtilityCommand command) throws SQLException {
        TokenCursor in = command.cursor();
        in.expect("truncate");
        in.accept("table");
        String[] names = UtilityCommand.tableList(in).values().stream()
                .map(Quote::qualified)
                .toArray(String[]::new);
        ShardMap map = command.context().map();
        return Rows.query(command.home(), TRUNCATED, row -> row.getLong(1), in.skipTo("cascade"), names).stream()
                .flatMap(oid -> map.relation(oid).stream())
                .filter(UtilityCommand::isOnNodes)
                .map(Relation::sqlName)
                .collect(Collectors.joining(", "));
    }
}
