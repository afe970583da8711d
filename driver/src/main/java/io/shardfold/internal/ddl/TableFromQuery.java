package io.shardfold.internal.ddl;

import io.shardfold.internal.capture.Capture;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.sql.Lexer;
import io.shardfold.internal.sql.TokenCursor;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** CREATE TABLE AS, SELECT INTO and materialized views. What they make is local, so the nodes need not hear of it. */
final class TableFromQuery {
    private static final String SKIPPED_SINCE_IT_EXISTS = "42P07";

    /** The statement in its CREATE TABLE form, cut after the AS. */
    private record Parts(String head, List<String> name, boolean temporary, String query, boolean withData) {}

    private TableFromQuery() {}

    /** Over sharded tables, home makes the table empty, and an INSERT ... SELECT fills it. */
    static Result create(Command command, Ddl.Writer writer) throws SQLException {
        Session session = command.session();
        Optional<Parts> parts = parts(command);
        boolean temporary = parts.filter(Parts::temporary).isPresent();
        boolean sharded = parts.filter(Parts::withData).isPresent()
                && command.shardedAmong(Lexer.lex(parts.get().query())).isPresent();
        return session.atomically(() -> {
            if (sharded) {
                return createAndFill(command, parts.get(), writer);
            }
            Result result = Capture.around(
                    session,
                    StoredCode.callsDynamicCode(session.map(), command.source().tokens())
                            ? () -> StoredCode.watch(session, command::onHome)
                            : command::onHome);
            if (!temporary) {
                session.schemaChanged();
            }
            return result;
        });
    }

    /** Only PostgreSQL itself can fill a materialized view, so one over sharded tables is refused. */
    static Result materialize(Command command) throws SQLException {
        return command.session().atomically(() -> {
            Result result;
            try {
                result = command.onHome();
            } catch (SQLException e) {
                Optional<String> table = Guards.shellReadBy(e);
                throw table.isEmpty()
                        ? e
                        : Errors.refusal(
                                "a materialized view cannot read sharded table " + table.get(),
                                "Use CREATE TABLE ... AS, and refresh the table with DELETE and INSERT ... SELECT in one transaction.");
            }
            if (command.cursor().at("create")) {
                command.session().schemaChanged();
            }
            return result;
        });
    }

    private static Result createAndFill(Command command, Parts parts, Ddl.Writer writer) throws SQLException {
        Session session = command.session();
        Request empty = command.rewritten("%s %s WITH NO DATA".formatted(parts.head(), parts.query()))
                .request();
        List<SQLWarning> notices = new ArrayList<>();
        Result created;
        try {
            created = Statements.execute(command.home(), empty, notices::add);
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
        notices.forEach(session::warn);
        if (notices.stream().anyMatch(notice -> SKIPPED_SINCE_IT_EXISTS.equals(notice.getSQLState()))) {
            return created;
        }
        created.close();
        session.settingsMayHaveChanged(command.source(), List.of());
        if (!parts.temporary()) {
            session.schemaChanged();
        }
        String table = parts.temporary()
                ? Quote.name("pg_temp", parts.name().get(parts.name().size() - 1))
                : Command.sqlName(parts.name());
        return writer.run(command.rewritten("INSERT INTO %s %s".formatted(table, parts.query()))
                .request());
    }

    /** Empty for a form that is left to home. */
    private static Optional<Parts> parts(Command command) throws SQLException {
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
                    .formatted(temporary ? "TEMP" : unlogged ? "UNLOGGED" : "", Command.sqlName(name));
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
