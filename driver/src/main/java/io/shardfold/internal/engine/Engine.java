package io.shardfold.internal.engine;

import io.shardfold.internal.copy.Copy;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.ddl.UncheckedWrites;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metrics.Metrics;
import io.shardfold.internal.pg.Sending;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.routine.StoredCode;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.NodeSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOperation;

/** Runs the texts of one connection. */
public final class Engine {
    private final Session session;

    private final Scripts scripts;
    private final StatementExecutor runner;

    /** A question for a statement that is prepared on home and not run. */
    public interface Description<T extends @Nullable Object> {
        T of(PreparedStatement statement) throws SQLException;
    }

    private interface Spelling<T> {
        String of(T written) throws SQLException;
    }

    public Engine(Session session) throws SQLException {
        this.session = session;

        this.scripts = new Scripts(session);

        this.runner = new StatementExecutor(session);
        Metrics.publish();
    }

    public Session session() {
        return session;
    }

    public Scripts scripts() {
        return scripts;
    }

    public Batches batches() {
        return new Batches(session, runner);
    }

    public boolean hasNodes() throws SQLException {
        return !session.betweenStatements().map().nodes().isEmpty();
    }

    /** Runs each statement of a text, and gives an answer for each. */
    public List<Answer> execute(Script script, List<Parameter> parameters, ResultOptions options, int timeoutSeconds)
            throws SQLException {
        // As with pgjdbc, a fetch size counts only with autocommit off: a cursor ends with its transaction.
        ResultOptions usable =
                options.fetchSize() > 0 && session.transactions().getAutoCommit() ? options.withFetchSize(0) : options;
        if (script.returnsKeys()) {
            return List.of(runner.runForKeys(script.first(), parameters, timeoutSeconds));
        }
        if (script.isSingle()) {
            return List.of(runner.run(script.first(), parameters, usable, timeoutSeconds));
        }
        try (ImplicitTransaction transaction =
                new ImplicitTransaction(session, runner, script.statementCount(), timeoutSeconds)) {
            List<Answer> answers = transaction.run(script, parameters, usable);
            transaction.commit();
            return answers;
        }
    }

    /** Home has every table, if only as a shell, so it can describe any statement. */
    public <T extends @Nullable Object> T describe(
            Script script, List<Parameter> parameters, Description<T> description) throws SQLException {
        session.home();
        StatementContext context = session.betweenStatements();
        Connection home = context.describer();
        return ServerColumn.describing(home, () -> {
            try (PreparedStatement statement = prepare(
                    home,
                    script,
                    parameters,
                    step -> Dispatcher.describable(context, step),
                    text -> Sending.unprepared(home, text))) {
                return description.of(statement);
            }
        });
    }

    public @Nullable ResultSetMetaData describe(Request request) throws SQLException {
        return describe(
                Script.of(List.of(request.source()), false), request.parameters(), PreparedStatement::getMetaData);
    }

    /** The text with the values that are set so far. */
    public String show(Script script, List<@Nullable Parameter> parameters) {
        try (PreparedStatement statement = prepare(
                session.anyServer(), script, parameters, step -> step.source().canonical(), text -> text)) {
            return statement.toString();
        } catch (SQLException closed) {
            return script.first().source().text();
        }
    }

    private static PreparedStatement prepare(
            Connection home,
            Script script,
            List<? extends @Nullable Parameter> parameters,
            Spelling<ParsedStatement> ofStep,
            Spelling<String> ofWhole)
            throws SQLException {
        StringJoiner text = new StringJoiner("\n;");
        List<@Nullable Parameter> bound = new ArrayList<>();
        int offset = 0;
        for (ParsedStatement step : script.steps()) {
            Source source = step.source();
            NodeSql sql = NodeSql.of(ofStep.of(step));
            text.add(sql.text());
            for (int slot : sql.slots()) {
                bound.add(offset + slot <= parameters.size() ? parameters.get(offset + slot - 1) : null);
            }
            offset += source.parameterCount();
        }
        PreparedStatement statement = home.prepareStatement(ofWhole.of(text.toString()));
        for (int i = 0; i < bound.size(); i++) {
            Parameter parameter = bound.get(i);
            if (parameter != null) {
                parameter.bind(statement, i + 1);
            }
        }
        return statement;
    }

    public @Nullable SQLWarning takeWarnings() {
        return session.notices().take();
    }

    public CopyManager copyManager() throws SQLException {
        return new Copy(session, copy -> new StoredCode(Dispatcher.INSTANCE, copy), UncheckedWrites::doubtKeysAtRisk);
    }

    /** Begins a COPY in whichever direction its text says. */
    public CopyOperation startCopy(String sql) throws SQLException {
        TokenCursor tokens = Source.split(sql, false).get(0).cursor();
        boolean in = tokens.skipTo("from", "to") && tokens.at("from");
        return in ? copyManager().copyIn(sql) : copyManager().copyOut(sql);
    }
}
