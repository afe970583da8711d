package io.shardfold.internal.engine;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.planner.normalize.RowAddresses;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code WHERE CURRENT OF} for a sharded table. A cursor that locks such rows holds each one's {@link RowLocator} unseen,
 * and puts it in a setting whenever home fetches that row. The write fetches the current row again, and names it by that.
 */
final class CurrentOf {
    private static final String SETTING = "shardfold.cursor_row";

    /** The table's OID comes before each locator. */
    private static final int WIDTH = 1 + RowLocator.WIDTH;

    /** The row as this transaction has since changed it. Its lock has kept its old versions in place. */
    private static final String LATEST = """
            SELECT tableoid, ctid, %s FROM %s
            WHERE tableoid = ?::oid AND ctid = (SELECT pg_catalog.currtid2(?::oid::regclass::text, ?::tid))""";

    private CurrentOf() {}

    /** The query for home to declare in place of one that locks sharded rows. Empty for any other query. */
    static Optional<Request> hold(Queries queries, Request query) throws SQLException {
        if (!(query.source().tree() instanceof Query tree && tree.body() instanceof Query.Select select)
                || select.items().isEmpty()) {
            return Optional.empty();
        }
        StatementContext context = queries.context();
        List<String> locators = new ArrayList<>();
        for (From.Table entry :
                select.from().stream().flatMap(CurrentOf::tablesOf).toList()) {
            Relation table =
                    context.map().resolve(entry.name(), context.scope()).orElse(null);
            Relation.Key key = table == null ? null : table.key();
            if (table != null
                    && key != null
                    && isLocked(entry, tree)
                    && Rows.test(
                            context.describer(),
                            "SELECT pg_catalog.has_table_privilege(?::oid, 'SELECT')",
                            table.oid())) {
                String label = Quote.name(entry.label());
                locators.addAll(List.of(
                        String.valueOf(table.root()),
                        label + ".tableoid",
                        label + ".ctid AS " + RowAddresses.PLAIN,
                        label + "." + Quote.name(key.column())));
            }
        }
        if (locators.isEmpty()) {
            return Optional.empty();
        }
        Splice text = new Splice(query.source().canonical())
                .insert(select.itemsSpan().end(), ", " + String.join(", ", locators) + " ");
        return Optional.of(queries.hold(
                query.with(query.source().withText(text.text())),
                stage -> stage.selectNoting(locators.size(), SETTING)));
    }

    private static Stream<From.Table> tablesOf(From entry) {
        if (entry instanceof From.Join join && join.alias() == null) {
            return Stream.of(join.left(), join.right()).flatMap(CurrentOf::tablesOf);
        }
        return entry instanceof From.Table table ? Stream.of(table) : Stream.empty();
    }

    /** Under KEY SHARE others may still change the row. A name that WITH defines, or renamed columns, hide the table's. */
    private static boolean isLocked(From.Table table, Query query) {
        Query.With with = query.with();
        From.Alias alias = table.alias();
        return (with == null
                        || with.ctes().stream().noneMatch(cte -> table.name().equals(List.of(cte.name()))))
                && (alias == null || alias.columns().isEmpty())
                && query.locks().stream()
                        .anyMatch(lock -> !lock.strength().equals("KEY SHARE")
                                && (lock.of().isEmpty() || lock.of().contains(table.label())));
    }

    /** The write with a condition for the cursor's row, if its target is a sharded table. */
    static Optional<Request> resolve(Queries queries, Request request) throws SQLException {
        Source source = request.source();
        if (!source.writesCursorRow()) {
            return Optional.empty();
        }
        queries.validate(request);
        StatementContext context = queries.context();
        Write write = (Write) source.tree();
        Relation table =
                context.map().resolve(write.target().name(), context.scope()).orElse(null);
        if (table == null || table.key() == null) {
            return Optional.empty();
        }
        Span clause = Objects.requireNonNull(write.where()).span();
        String cursor = source.tokens().stream()
                .filter(token -> clause.contains(token.span()))
                .reduce((first, last) -> last)
                .orElseThrow()
                .value();
        RowLocator row = latest(context, table, rowUnder(context, cursor, table));
        String condition = row.condition(
                Quote.name(write.target().label()), KeyRouter.of(table).column());
        return Optional.of(request.with(Source.canonical(new Splice(source.canonical())
                .replace(clause, " " + condition + " ")
                .text())));
    }

    private static RowLocator rowUnder(StatementContext context, String cursor, Relation table) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        String declaration =
                Rows.texts(home, "SELECT statement FROM pg_catalog.pg_cursors WHERE name = ?", cursor).stream()
                        .findAny()
                        .orElseThrow(() -> Errors.server("34000", "cursor \"%s\" does not exist".formatted(cursor)));
        if (!declaration.contains(SETTING)) {
            throw Errors.refusal(
                    "WHERE CURRENT OF cannot find a row of sharded table %s, since cursor \"%s\" has not locked it"
                            .formatted(table.name(), cursor),
                    "Declare the cursor FOR UPDATE as a role that may read the whole table, or name the row by its key.");
        }
        if (SchemaSql.row(home, "FETCH RELATIVE 0 IN " + Quote.name(cursor)).isEmpty()) {
            throw Errors.server("24000", "cursor \"%s\" is not positioned on a row".formatted(cursor));
        }
        @Nullable
        String[] noted = Rows.one(
                home,
                "SELECT pg_catalog.current_setting(?)::text[]",
                row -> (String[]) row.getArray(1).getArray(),
                SETTING);
        List<RowLocator> rows = IntStream.iterate(0, at -> at < noted.length, at -> at + WIDTH)
                .filter(at -> String.valueOf(table.root()).equals(noted[at]))
                .mapToObj(at -> RowLocator.of(Arrays.copyOfRange(noted, at + 1, at + WIDTH)))
                .toList();
        if (rows.size() != 1) {
            throw Errors.server(
                    "24000",
                    "cursor \"%s\" does not have exactly one FOR UPDATE/SHARE reference to table \"%s\""
                            .formatted(cursor, table.name()));
        }
        return rows.get(0);
    }

    /** A row that is gone keeps its locator, which finds nothing. */
    private static RowLocator latest(StatementContext context, Relation table, RowLocator row) throws SQLException {
        KeyRouter router = KeyRouter.of(table);
        Node node = router.owners(context, Collections.singletonList(row.key())).get(0);
        String query = LATEST.formatted(Quote.name(router.column().name()) + "::text", table.sqlName());
        List<RowLocator> found = Rows.records(
                context.use(node, Access.READ), query, RowLocator.class, row.table(), row.table(), row.place());
        if (found.isEmpty() && table.rowsMove()) {
            throw Errors.refusal(
                    "WHERE CURRENT OF cannot find a row of %s that has been deleted or given another shard key"
                            .formatted(table.name()),
                    "Name the row by its key.");
        }
        return found.isEmpty() ? row : found.get(0);
    }
}
