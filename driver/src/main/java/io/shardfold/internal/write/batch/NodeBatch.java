package io.shardfold.internal.write.batch;

import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.LockOrder;
import io.shardfold.internal.sql.NodeSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;

/** The entries of a batch that go to one server, sent through pgjdbc's own batches. */
final class NodeBatch {
    /**
     * What one pgjdbc batch gave.
     *
     * @param entries their positions in the whole batch
     * @param counts null if they were folded, and so inserted one row each
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Part(
            List<Integer> entries,
            long @Nullable [] counts,
            @Nullable ResultSet keys) {
        long count(int position) {
            return counts == null ? 1 : counts[position];
        }

        /** Whether one of these entries has changed no row here. */
        boolean missesAny(Set<Integer> some) {
            return IntStream.range(0, entries.size()).anyMatch(i -> count(i) == 0 && some.contains(entries.get(i)));
        }
    }

    record Outcome(List<Part> parts, @Nullable BatchFailure failure) {}

    /** The rows in a folded INSERT. More gain little, and leave more rows over to be sent singly. */
    private static final int FOLD = 16;

    /** pgjdbc names the entry only in its message, which it translates, with the locale's grouping of digits. */
    private static final Pattern FIRST_NUMBER = Pattern.compile("\\d+(?:[,.'\\u00a0\\u202f]\\d{3})*");

    private final WriteContext context;
    private final boolean returnKeys;
    private final boolean folding;
    private final List<Integer> positions = new ArrayList<>();
    private final List<Request> statements = new ArrayList<>();

    /** With {@code folding}, all entries are the same single-row INSERT, and several may go as one statement. */
    NodeBatch(WriteContext context, boolean returnKeys, boolean folding) {
        this.context = context;
        this.returnKeys = returnKeys;
        this.folding = folding;
    }

    void add(int position, Request statement) {
        positions.add(position);
        statements.add(statement);
    }

    /** A failure is part of the outcome, unless {@link LockOrder} may have caused it. */
    Outcome run(Connection connection, Brackets brackets) throws SQLException {
        try {
            return new Outcome(brackets.around(connection, () -> run(connection)), null);
        } catch (BatchFailure failure) {
            if (LockOrder.mayBeTimeout(failure)) {
                throw failure;
            }
            return new Outcome(List.of(), failure);
        }
    }

    private List<Part> run(Connection connection) throws SQLException {
        List<Request> all = context.queries().time().forServer(connection, statements);
        boolean folds = folding && all.get(0).source().parameterCount() * FOLD <= Parameter.MOST;
        int folded = folds ? all.size() - all.size() % FOLD : 0;
        List<Part> parts = new ArrayList<>();
        int start = 0;
        try {
            while (start < all.size()) {
                int end = start < folded ? folded : endOfRun(all, start);
                List<Request> run = all.subList(start, end);
                List<Integer> entries = positions.subList(start, end);
                if (start < folded) {
                    runFolded(connection, run);
                    parts.add(new Part(entries, null, null));
                } else if (run.get(0).source().prepared()) {
                    parts.add(runPrepared(connection, run, entries));
                } else {
                    parts.add(new Part(entries, runTexts(connection, run), null));
                }
                start = end;
            }
            context.queries().ranOn(connection, statements);
            return parts;
        } catch (BatchUpdateException e) {
            int position = positions.get(Math.min(start + failedPosition(e), all.size() - 1));
            throw new BatchFailure(position, Objects.requireNonNullElse(e.getNextException(), e));
        } catch (SQLException e) {
            throw new BatchFailure(positions.get(start), e);
        }
    }

    /** One pgjdbc batch takes either one prepared statement or any plain ones. */
    private static int endOfRun(List<Request> all, int start) {
        Source first = all.get(start).source();
        int end = start + 1;
        while (end < all.size()
                && (first.prepared()
                        ? all.get(end).source().equals(first)
                        : !all.get(end).source().prepared())) {
            end++;
        }
        return end;
    }

    private long[] runTexts(Connection connection, List<Request> run) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (Request entry : run) {
                statement.addBatch(entry.source().text());
            }
            return execute(statement);
        }
    }

    private Part runPrepared(Connection connection, List<Request> run, List<Integer> entries) throws SQLException {
        NodeSql sql = NodeSql.repeating(run.get(0).source().canonical());
        PreparedStatement statement = connection.prepareStatement(
                sql.text(), returnKeys ? Statement.RETURN_GENERATED_KEYS : Statement.NO_GENERATED_KEYS);
        ResultSet keys = null;
        try {
            for (Request entry : run) {
                Parameter.bindAll(statement, 0, sql.slots(), entry.parameters());
                statement.addBatch();
            }
            long[] counts = execute(statement);
            // Without a row, pgjdbc gives a result that has no columns either.
            keys = returnKeys && Arrays.stream(counts).anyMatch(count -> count != 0)
                    ? statement.getGeneratedKeys()
                    : null;
            return new Part(entries, counts, keys);
        } finally {
            if (keys == null) {
                statement.close();
            }
        }
    }

    /** A server inserts many rows in one statement several times faster than one in each. */
    private void runFolded(Connection connection, List<Request> run) throws SQLException {
        Source source = run.get(0).source();
        Span values = ((Write.Insert) source.tree()).sourceSpan();
        NodeSql row = NodeSql.repeating(values.in(source.canonical()).substring("VALUES".length()));
        String sql = source.canonical().substring(0, values.start()) + "VALUES"
                + String.join(",", Collections.nCopies(FOLD, row.text()));
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < run.size(); i++) {
                Parameter.bindAll(
                        statement,
                        i % FOLD * row.slots().size(),
                        row.slots(),
                        run.get(i).parameters());
                if (i % FOLD == FOLD - 1) {
                    statement.addBatch();
                }
            }
            execute(statement);
        }
    }

    private long[] execute(Statement statement) throws SQLException {
        if (!context.queries().partsStayPrepared()) {
            ((PGStatement) statement).setPrepareThreshold(0);
        }
        Notices notices = context.statement().notices();
        notices.watch(statement);
        try {
            return statement.executeLargeBatch();
        } finally {
            notices.finished(statement);
        }
    }

    private static int failedPosition(BatchUpdateException error) {
        Matcher number = FIRST_NUMBER.matcher(String.valueOf(error.getMessage()));
        return number.find() ? Integer.parseInt(number.group().replaceAll("\\D", "")) : 0;
    }
}
