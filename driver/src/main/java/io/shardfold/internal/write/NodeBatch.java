package io.shardfold.internal.write;

import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.SharedTime;
import io.shardfold.internal.sql.NodeSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Write;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;

/** The entries of a batch that go to one server, sent through pgjdbc's own batches. */
final class NodeBatch {
    /** {@code index} is its place in the whole batch. */
    record Entry(int index, WritePlan.Dispatch dispatch) {
        Source source() {
            return dispatch.request().source();
        }
    }

    /** Entries that went as one pgjdbc batch. Folded ones have no counts, since each inserted one row. */
    @SuppressWarnings("ArrayRecordComponent")
    record Part(
            List<Entry> entries,
            long @Nullable [] counts,
            @Nullable ResultSet keys) {
        long count(int position) {
            return counts == null ? 1 : counts[position];
        }
    }

    record Outcome(List<Part> parts, @Nullable BatchFailure failure) {}

    /** The rows in a folded INSERT. More gain little, and leave more rows over to be sent singly. */
    private static final int FOLD = 16;

    /** pgjdbc names the entry only in its message, which it translates, with the locale's grouping of digits. */
    private static final Pattern FIRST_NUMBER = Pattern.compile("\\d+(?:[,.'\\u00a0\\u202f]\\d{3})*");

    private final boolean returnKeys;
    private final boolean folding;
    private final boolean staysPrepared;
    private final Notices notices;
    private final List<Entry> entries = new ArrayList<>();

    /** With {@code folding}, all entries are the same single-row INSERT, and several may go as one statement. */
    NodeBatch(boolean returnKeys, boolean folding, boolean staysPrepared, Notices notices) {
        this.returnKeys = returnKeys;
        this.folding = folding;
        this.staysPrepared = staysPrepared;
        this.notices = notices;
    }

    void add(Entry entry) {
        entries.add(entry);
    }

    /** Gives the entries the transaction's time, if their server lacks it. */
    void pin(SharedTime time, Connection connection) throws SQLException {
        List<Request> pinned = time.forServer(
                connection,
                entries.stream().map(entry -> entry.dispatch().request()).toList());
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            WritePlan.Dispatch old = entry.dispatch();
            entries.set(
                    i, new Entry(entry.index(), new WritePlan.Dispatch(old.nodes(), pinned.get(i), old.tentative())));
        }
    }

    Outcome run(Connection connection) {
        List<Part> parts = new ArrayList<>();
        int start = 0;
        try {
            if (folding
                    && entries.size() >= FOLD
                    && entries.get(0).source().parameterCount() * FOLD <= Parameter.MOST) {
                List<Entry> folded = entries.subList(0, entries.size() - entries.size() % FOLD);
                parts.add(runFolded(connection, folded));
                start = folded.size();
            }
            while (start < entries.size()) {
                List<Entry> run = entries.subList(start, endOfRun(start));
                parts.add(run.get(0).source().prepared() ? runPrepared(connection, run) : runTexts(connection, run));
                start += run.size();
            }
            return new Outcome(parts, null);
        } catch (BatchUpdateException e) {
            int position = Math.min(start + failedPosition(e), entries.size() - 1);
            return new Outcome(
                    parts,
                    new BatchFailure(
                            entries.get(position).index(), Objects.requireNonNullElse(e.getNextException(), e)));
        } catch (SQLException e) {
            return new Outcome(parts, new BatchFailure(entries.get(start).index(), e));
        }
    }

    private int endOfRun(int start) {
        Source first = entries.get(start).source();
        int end = start + 1;
        while (end < entries.size()
                && (first.prepared()
                        ? entries.get(end).source().equals(first)
                        : !entries.get(end).source().prepared())) {
            end++;
        }
        return end;
    }

    private Part runTexts(Connection connection, List<Entry> run) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (Entry entry : run) {
                statement.addBatch(entry.source().text());
            }
            return new Part(run, execute(statement), null);
        }
    }

    private Part runPrepared(Connection connection, List<Entry> run) throws SQLException {
        NodeSql sql = NodeSql.repeating(run.get(0).source().canonical());
        PreparedStatement statement = connection.prepareStatement(
                sql.text(), returnKeys ? Statement.RETURN_GENERATED_KEYS : Statement.NO_GENERATED_KEYS);
        ResultSet keys = null;
        try {
            for (Entry entry : run) {
                bind(statement, 0, sql.slots(), entry);
                statement.addBatch();
            }
            long[] counts = execute(statement);
            keys = returnKeys ? statement.getGeneratedKeys() : null;
            return new Part(run, counts, keys);
        } finally {
            if (keys == null) {
                statement.close();
            }
        }
    }

    /** A server inserts many rows in one statement several times faster than one in each. */
    private Part runFolded(Connection connection, List<Entry> run) throws SQLException {
        Source source = run.get(0).source();
        Span values = ((Write.Insert) source.tree()).sourceSpan();
        NodeSql row = NodeSql.repeating(values.in(source.canonical()).substring("VALUES".length()));
        String sql = source.canonical().substring(0, values.start()) + "VALUES"
                + String.join(",", Collections.nCopies(FOLD, row.text()));
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < run.size(); i++) {
                bind(statement, i % FOLD * row.slots().size(), row.slots(), run.get(i));
                if (i % FOLD == FOLD - 1) {
                    statement.addBatch();
                }
            }
            execute(statement);
            return new Part(run, null, null);
        }
    }

    private static void bind(PreparedStatement statement, int offset, List<Integer> slots, Entry entry)
            throws SQLException {
        Parameter.bindAll(statement, offset, slots, entry.dispatch().request().parameters());
    }

    private long[] execute(Statement statement) throws SQLException {
        if (!staysPrepared) {
            ((PGStatement) statement).setPrepareThreshold(0);
        }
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
