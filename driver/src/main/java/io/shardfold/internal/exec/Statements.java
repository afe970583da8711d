package io.shardfold.internal.exec;

import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.rows.SpilledColumn;
import io.shardfold.internal.exec.rows.SpilledStatement;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.Sending;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.Trailer;
import io.shardfold.internal.sql.NodeSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.postgresql.jdbc.PreferQueryMode;

/** Binds and runs one statement on one server. */
public final class Statements {
    /** The edition of a statement that is never prepared on the server. */
    static final long ONCE = 0;

    /** A longer array needs a plan that is made for its number of rows. */
    private static final int LONGEST_FOR_ANY_PLAN = 2_000;

    private Statements() {}

    /** Runs the request's text as it is. The server's notices are kept, also if it fails. */
    public static Result execute(Connection connection, Request request, Notices notices) throws SQLException {
        return execute(connection, request, ONCE, Brackets.NONE, notices);
    }

    /**
     * The same, and a statement for rows as text may stay prepared on the server. It gets a comment, because pgjdbc
     * would otherwise share it with the application's statement of the same text, whose rows may be binary.
     *
     * @param edition differs whenever the same text may have come to give other columns
     */
    static Result execute(Connection connection, Request given, long edition, Brackets brackets, Notices notices)
            throws SQLException {
        if (!brackets.equals(Brackets.NONE) && !brackets.canEnclose(connection)) {
            return brackets.around(connection, () -> execute(connection, given, edition, Brackets.NONE, notices));
        }
        if (given.hasSpilledRows()) {
            return withSpilledRows(connection, given, brackets, notices);
        }
        EnvelopedQuery sent = EnvelopedQuery.of(given, connection);
        Request request = sent.request();
        Source source = request.source();
        ResultOptions options = request.options();
        // In a transaction, pgjdbc cannot prepare a statement again whose columns have changed.
        boolean marked = options.text() || given.snapshots() != null;
        boolean once = marked
                && (edition == ONCE
                        || !sent.reusable()
                        || request.parameters().stream().anyMatch(Statements::isLongArray));
        String comment =
                marked ? "\n/* %s %d */".formatted(options.text() ? "as text" : "edition", once ? ONCE : edition) : "";
        Spelling whole = text -> brackets.enclose(marked ? sent.prefix() + text + comment + sent.suffix() : text);
        Statement statement = source.prepared()
                ? prepare(connection, request, whole)
                : connection.createStatement(options.type(), options.concurrency(), options.holdability());
        boolean keep = false;
        try {
            notices.watch(statement);
            if (options.fetchSize() != statement.getFetchSize()) {
                statement.setFetchSize(options.fetchSize());
            }
            if (options.maxRows() > 0) {
                statement.setMaxRows((int) Math.min(options.maxRows(), Integer.MAX_VALUE));
            }
            if (options.maxFieldSize() > 0) {
                statement.setMaxFieldSize(options.maxFieldSize());
            }
            if (once) {
                ((PGStatement) statement).setPrepareThreshold(0);
            }
            keep = source.prepared()
                    ? Sending.execute((PreparedStatement) statement, options.text())
                    : Sending.execute(statement, whole.of(source.text()), options.text());
            for (int skipped = 0; skipped < brackets.before().size() + sent.before(); skipped++) {
                keep = statement.getMoreResults();
            }
            return keep ? Result.ofRows(statement.getResultSet()) : Result.ofCount(statement.getLargeUpdateCount());
        } finally {
            notices.finished(statement);
            if (!keep) {
                statement.close();
            }
        }
    }

    /** Runs a write and, in the same round trip, its trailer. */
    static Result execute(Connection connection, Request write, Trailer trailer, Notices notices) throws SQLException {
        Source source = write.source();
        if (trailer.equals(Trailer.NONE)) {
            return execute(connection, write, notices);
        }
        boolean asText = write.options().text() || !source.prepared();
        Request prepared = source.prepared() ? write : write.with(Source.canonical(source.canonical()));
        PreparedStatement statement =
                prepare(connection, prepared, text -> trailer.after(text + (asText ? "\n/* as text */" : "")));
        boolean keep = false;
        try {
            notices.watch(statement);
            statement.setFetchSize(0);
            statement.setMaxFieldSize(write.options().maxFieldSize());
            if (asText) {
                ((PGStatement) statement).setPrepareThreshold(0);
            }
            trailer.bind(statement, prepared.source().slots().size());
            boolean hasRows = Sending.execute(statement, asText);
            for (int skipped = 0; skipped < trailer.brackets.before().size(); skipped++) {
                hasRows = statement.getMoreResults();
            }
            Result result =
                    hasRows ? Result.ofRows(statement.getResultSet()) : Result.ofCount(statement.getLargeUpdateCount());
            trailer.read(statement);
            keep = result.hasRows();
            return result;
        } finally {
            notices.finished(statement);
            if (!keep) {
                statement.close();
            }
        }
    }

    private static Result withSpilledRows(Connection connection, Request request, Brackets brackets, Notices notices)
            throws SQLException {
        SpilledStatement spilled = new SpilledStatement(connection, request.source(), request.parameters());
        Request reading = withoutSpills(request.with(spilled.send()));
        SqlWork<Result> step = () -> execute(connection, reading, ONCE, brackets, notices);
        Source.Kind kind = request.source().kind();
        // Brackets may undo the statement, and with it the return to the usual settings.
        Result result = spilled.hasSent() && kind == Source.Kind.QUERY && brackets.equals(Brackets.NONE)
                ? spilled.planned(step)
                : step.run();
        if (!spilled.hasSent() || kind == Source.Kind.UTILITY) {
            return result;
        }
        if (request.options().fetchSize() > 0 && result.hasRows()) {
            return result.withCleanup(spilled::drop);
        }
        spilled.drop();
        return result;
    }

    private static Request withoutSpills(Request request) {
        return request.withParameters(1, SpilledColumn.asNulls(request.parameters()));
    }

    private static boolean isLongArray(Parameter parameter) {
        return parameter.type() == Parameter.Untyped.class
                && parameter.value() instanceof String text
                && text.length() > LONGEST_FOR_ANY_PLAN;
    }

    /** A statement with the request's parameters bound. The caller closes it. */
    public static PreparedStatement prepare(Connection connection, Request request) throws SQLException {
        return prepare(connection, request, text -> text);
    }

    /** The same, for {@code getMetaData}. */
    public static PreparedStatement toDescribe(Connection connection, Request request) throws SQLException {
        return prepare(connection, withoutSpills(request), text -> Sending.unprepared(connection, text));
    }

    private interface Spelling {
        String of(String text) throws SQLException;
    }

    private static PreparedStatement prepare(Connection connection, Request request, Spelling spelling)
            throws SQLException {
        ResultOptions options = request.options();
        Source source = withinParameterLimit(request);
        // In this mode pgjdbc writes the values into the text, and a parameter cannot be named twice.
        NodeSql sql = ((PGConnection) connection).getPreferQueryMode() == PreferQueryMode.SIMPLE
                ? NodeSql.repeating(source.canonical())
                : null;
        String text = sql == null ? source.text() : sql.text();
        PreparedStatement statement = connection.prepareStatement(
                spelling.of(text), options.type(), options.concurrency(), options.holdability());
        try {
            Parameter.bindAll(statement, 0, sql == null ? source.slots() : sql.slots(), request.parameters());
            return statement;
        } catch (SQLException e) {
            statement.close();
            throw e;
        }
    }

    /**
     * The application may have used up all the parameters that a statement can have. Those that the driver adds have no
     * type, so they mean the same as quoted literals, and as many as are too many are written that way.
     */
    private static Source withinParameterLimit(Request request) {
        Source source = request.source();
        int excess = source.slots().size() - Parameter.MOST;
        if (excess <= 0) {
            return source;
        }
        List<Parameter> parameters = request.parameters();
        Set<Integer> literals = source.slots().stream()
                .filter(slot -> parameters.get(slot - 1).type() == Parameter.Untyped.class)
                .sorted(Comparator.reverseOrder())
                .limit(excess)
                .collect(Collectors.toSet());
        Splice text = new Splice(source.canonical());
        for (Token token : source.tokens()) {
            if (token.kind() == Token.Kind.PARAMETER && literals.contains(Integer.valueOf(token.value()))) {
                Object value =
                        parameters.get(Integer.parseInt(token.value()) - 1).value();
                text.replace(token.span(), "(" + Quote.literal((String) value) + ")");
            }
        }
        return Source.canonical(text.text());
    }
}
