package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.ddl.matview.MaterializedViews;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** CREATE TABLE AS, SELECT INTO and materialized views. What they make is local, so the nodes need not hear of it. */
final class TableFromQuery {
    private static final String SKIPPED_SINCE_IT_EXISTS = "42P07";
    private static final String SCHEMA_OF = """
            SELECT nspname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
            WHERE c.oid = pg_catalog.to_regclass(?)""";

    /** The statement in its CREATE TABLE form, cut after the AS. */
    private record Parts(String head, List<String> name, boolean temporary, String query, boolean withData) {}

    private TableFromQuery() {}

    /** Over sharded tables, home makes the table empty, and an INSERT ... SELECT fills it. */
    static Result create(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        Optional<Parts> parts = parts(command);
        boolean temporary = parts.filter(Parts::temporary).isPresent();
        boolean sharded = parts.filter(Parts::withData).isPresent()
                && needsNodes(context.map(), parts.get().query());
        return context.atomically(() -> {
            if (sharded) {
                return createAndFill(command, parts.get());
            }
            boolean mayHideDdl = CodeCommands.callsDynamicCode(
                    context.map(), command.source().uses());
            Result result = Capture.around(
                    context, mayHideDdl ? () -> CodeCommands.watch(context, command::onHome) : command::onHome);
            if (!temporary) {
                context.maintenance().schemaChanged();
            }
            return result;
        });
    }

    private static boolean needsNodes(ShardMap map, String query) {
        return CodePlacement.usesShardedRows(map.code().reachOf(Uses.of(query)))
                || UtilityCommand.namedAmong(map, Lexer.lex(query))
                        .anyMatch(relation -> relation.placement() == Relation.Placement.SHARDED);
    }

    static Result materialize(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.atomically(() -> {
            MaterializedViews views = new MaterializedViews(context, command.request(), command.dispatch());
            return command.cursor().at("create") ? views.create() : views.refresh();
        });
    }

    private static Result createAndFill(UtilityCommand command, Parts parts) throws SQLException {
        StatementContext context = command.context();
        String name = parts.name().get(parts.name().size() - 1);
        Optional<String> meantBefore = schemaOf(command.home(), name);
        Request empty = command.rewritten("%s %s WITH NO DATA".formatted(parts.head(), parts.query()))
                .request();
        Notices notices = new Notices();
        Result created;
        try {
            created = Statements.execute(command.home(), empty, notices);
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
        SQLWarning first = notices.take();
        context.notices().add(first);
        if (Stream.iterate(first, Objects::nonNull, SQLWarning::getNextWarning)
                .anyMatch(notice -> SKIPPED_SINCE_IT_EXISTS.equals(notice.getSQLState()))) {
            return created;
        }
        created.close();
        context.settingsMayHaveChanged(command.source(), List.of());
        if (!parts.temporary()) {
            context.maintenance().schemaChanged();
        }
        String query = meantBefore.isEmpty() || meantBefore.equals(schemaOf(command.home(), name))
                ? parts.query()
                : qualified(parts.query(), meantBefore.get(), name);
        String insert = "INSERT INTO %s %s".formatted(Quote.name(newSchema(command, parts), name), query);
        return command.dispatch().run(command.rewritten(insert).request());
    }

    /** The name alone may not find the new table, since a temporary one hides it. */
    private static String newSchema(UtilityCommand command, Parts parts) throws SQLException {
        if (parts.temporary()) {
            return "pg_temp";
        }
        return parts.name().size() > 1
                ? parts.name().get(parts.name().size() - 2)
                : Rows.text(command.home(), "SELECT current_schema");
    }

    /** The schema of the relation that a name without one means now. */
    private static Optional<String> schemaOf(Connection home, String name) throws SQLException {
        return Rows.texts(home, SCHEMA_OF, Quote.name(name)).stream().findFirst();
    }

    /** The query with a schema before a name that the new table has come to hide. */
    private static String qualified(String query, String schema, String name) throws SQLException {
        Source source = Source.canonical(query);
        if (Walk.all(source.tree(), Query.Cte.class).stream()
                .anyMatch(cte -> cte.name().equals(name))) {
            throw Errors.refusal(
                    "the new table %s has the name of both another table and a WITH entry of its query".formatted(name),
                    "Give the WITH entry another name.");
        }
        Splice text = new Splice(source.canonical());
        for (From.Table table : Walk.all(source.tree(), From.Table.class)) {
            if (table.name().equals(List.of(name))) {
                text.replace(table.nameSpan(), (table.only() ? " ONLY " : " ") + Quote.name(schema, name) + " ");
            }
        }
        return text.text();
    }

    /** Empty for a form that is left to home. */
    private static Optional<Parts> parts(UtilityCommand command) throws SQLException {
        TokenCursor in = command.cursor();
        String text = command.source().canonical();
        boolean selectInto = !in.accept("create");
        if (selectInto && !in.skipTo("into")) {
            return Optional.empty();
        }
        int into = in.offset();
        in.accept("into");
        in.acceptAny("global", "local");
        boolean temporary = in.acceptAny("temp", "temporary");
        boolean unlogged = in.accept("unlogged");
        in.accept("table");
        in.accept("if", "not", "exists");
        List<String> name = in.qualifiedName();
        temporary |= name.size() > 1 && name.get(0).equals("pg_temp");
        if (selectInto) {
            String head = "CREATE %s TABLE %s AS"
                    .formatted(temporary ? "TEMP" : unlogged ? "UNLOGGED" : "", Quote.qualified(name));
            return Optional.of(
                    new Parts(head, name, temporary, text.substring(0, into) + text.substring(in.offset()), true));
        }
        in.skipTo("as");
        in.expect("as");
        String head = in.textFrom(0);
        int start = in.offset();
        boolean prepared = in.at("execute");
        in.moveTo(command.source().tokens().size() - 2);
        boolean withData = !prepared && !in.at("no", "data");
        int end = in.at("with", "data") ? in.offset() : text.length();
        return Optional.of(new Parts(head, name, temporary, text.substring(start, end), withData));
    }
}
