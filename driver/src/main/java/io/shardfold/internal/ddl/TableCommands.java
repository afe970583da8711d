package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.metadata.ForeignKey;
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
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** TRUNCATE and LOCK, which the nodes repeat for those of the tables that they have. */
final class TableCommands {
    /** The named tables, with their partitions and, for CASCADE, all that refer to any of these. */
    private static final String TRUNCATED = """
            WITH RECURSIVE stand_in (parent, child) AS (
                SELECT pg_catalog.unnest(?::int8[]::oid[]), pg_catalog.unnest(?::int8[]::oid[])),
            link (parent, child) AS (
                SELECT inhparent, inhrelid FROM pg_catalog.pg_inherits
                UNION ALL SELECT confrelid, conrelid FROM pg_catalog.pg_constraint WHERE contype = 'f' AND ?
                UNION ALL SELECT parent, child FROM stand_in WHERE ?),
            truncated (oid) AS (
                SELECT pg_catalog.unnest(?::text[]::regclass[])::oid
                UNION SELECT child FROM truncated JOIN link ON parent = oid)
            SELECT oid, ARRAY(SELECT child::regclass::text FROM stand_in WHERE parent = oid AND child NOT IN (TABLE truncated)),
                   oid::regclass::text, EXISTS (SELECT FROM stand_in WHERE child = oid)
            FROM truncated""";

    /**
     * A table that a TRUNCATE empties. PostgreSQL knows nothing of the foreign keys that declarations stand in for.
     *
     * @param leftOut the tables that refer to it by such a key, and would not be emptied
     * @param hasStandIn whether it has such a key itself
     */
    private record Truncated(long oid, List<String> leftOut, String sqlName, boolean hasStandIn) {}

    private TableCommands() {}

    /** Sequences live on home, so RESTART IDENTITY is not for the nodes. */
    static Result truncate(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.maintenance().change(() -> {
            Result result = Guards.maintenance(command.home(), command::onHome);
            List<Truncated> truncated = truncated(command);
            followStandIns(command, truncated);
            ShardMap map = context.map();
            String tables = truncated.stream()
                    .flatMap(table -> map.relation(table.oid()).stream())
                    .filter(UtilityCommand::isOnNodes)
                    .map(Relation::sqlName)
                    .collect(Collectors.joining(", "));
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
    private static List<Truncated> truncated(UtilityCommand command) throws SQLException {
        TokenCursor in = command.cursor();
        in.expect("truncate");
        in.accept("table");
        String[] names = UtilityCommand.tableList(in).values().stream()
                .map(Quote::qualified)
                .toArray(String[]::new);
        boolean cascade = in.skipTo("cascade");
        ShardMap map = command.context().map();
        LongStream.Builder parents = LongStream.builder();
        LongStream.Builder children = LongStream.builder();
        for (Relation child : map.relations()) {
            for (ForeignKey key : child.foreignKeys()) {
                if (key.crosses() && key.definition().standsIn()) {
                    map.relations().stream()
                            .filter(part -> part.oid() == key.parent() || part.root() == key.parent())
                            .forEach(part -> {
                                parents.add(part.oid());
                                children.add(child.oid());
                            });
                }
            }
        }
        return Rows.records(
                command.home(),
                TRUNCATED,
                Truncated.class,
                parents.build().toArray(),
                children.build().toArray(),
                cascade,
                cascade,
                names);
    }

    private static void followStandIns(UtilityCommand command, List<Truncated> truncated) throws SQLException {
        for (Truncated table : truncated) {
            if (!table.leftOut().isEmpty()) {
                String child = table.leftOut().get(0);
                throw Errors.server(
                        "0A000",
                        "cannot truncate a table referenced in a foreign key constraint",
                        Map.of(
                                'D', "Table \"%s\" references \"%s\".".formatted(child, table.sqlName()),
                                'H',
                                        "Truncate table \"%s\" at the same time, or use TRUNCATE ... CASCADE."
                                                .formatted(child)));
            }
        }
        String children = truncated.stream()
                .filter(Truncated::hasStandIn)
                .map(Truncated::sqlName)
                .collect(Collectors.joining(", "));
        if (!children.isEmpty() && command.cursor().skipTo("cascade")) {
            String restart = command.cursor().skipTo("restart") ? " RESTART IDENTITY" : "";
            SchemaSql.execute(
                    command.home(),
                    Map.of("shardfold.maintenance", "on"),
                    List.of("TRUNCATE " + children + restart + " CASCADE"));
        }
    }
}
