package io.shardfold.internal.engine;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.pg.PgjdbcParser;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.write.batch.BatchFailure;
import io.shardfold.internal.write.batch.BatchResult;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs JDBC batches. A batch is atomic, so when an entry fails, every count is {@code EXECUTE_FAILED}. */
public final class Batches {
    private static final Result NO_KEYS = Result.ofCount(-1);

    /** A longer statement gains nothing from a batch, where it could not be kept within {@link Parameter#MOST}. */
    private static final int MOST_PARAMETERS_TOGETHER = 4096;

    private final Session session;
    private final StatementExecutor runner;

    private record BatchEntry(Script script, List<Parameter> parameters) {}

    Batches(Session session, StatementExecutor runner) {

        this.session = session;
        this.runner = runner;
    }

    /** The batch of a plain statement. */
    public BatchResult ofTexts(List<Script> scripts, int timeoutSeconds) throws SQLException {
        return run(
                scripts.stream()
                        .map(script -> new BatchEntry(script, List.of()))
                        .toList(),
                timeoutSeconds);
    }

    /** The batch of a prepared statement. */
    public BatchResult ofValues(Script script, List<List<Parameter>> values, int timeoutSeconds) throws SQLException {
        BatchResult answer = run(
                values.stream()
                        .map(parameters -> new BatchEntry(script, parameters))
                        .toList(),
                timeoutSeconds);
        if (script.isSingle()) {
            int mostInGroup = new PgjdbcParser(session.pgjdbc())
                    .mostEntriesPerInsert(script.first().source().text(), script.parameterCount());
            countAsRewritten(answer.counts(), mostInGroup);
        }
        return answer;
    }

    /**
     * With {@code reWriteBatchedInserts}, pgjdbc sends entries in groups whose sizes are powers of two, and knows of a
     * group only whether it inserted anything. The counts are those of its groups, whichever nodes the entries went to.
     */
    private static void countAsRewritten(long[] counts, int mostInGroup) {
        int start = 0;
        while (start < counts.length) {
            int end = start + Integer.highestOneBit(Math.min(mostInGroup, counts.length - start));
            if (end - start > 1 && Arrays.stream(counts, start, end).anyMatch(count -> count != 0)) {
                Arrays.fill(counts, start, end, Statement.SUCCESS_NO_INFO);
            }
            start = end;
        }
    }

    private BatchResult run(List<BatchEntry> entries, int timeoutSeconds) throws SQLException {
        if (entries.isEmpty()) {
            return new BatchResult(new long[0], NO_KEYS);
        }
        return areAllWrites(entries) ? together(entries, timeoutSeconds) : inTurn(entries, timeoutSeconds);
    }

    private boolean areAllWrites(List<BatchEntry> entries) throws SQLException {
        Script checked = null;
        for (BatchEntry entry : entries) {
            if (!entry.script.equals(checked)) {
                checked = entry.script;
                Source source = checked.first().source();
                if (!checked.isSingle()
                        || !source.kind().isWrite()
                        || source.parameterCount() > MOST_PARAMETERS_TOGETHER
                        || checked.first().isDeep()
                        || session.transactions().failed()
                        || !Dispatcher.takesAsBatch(session.betweenStatements(), source)) {
                    return false;
                }
            }
        }
        return true;
    }

    private BatchResult together(List<BatchEntry> entries, int timeoutSeconds) throws SQLException {
        List<Request> requests = entries.stream()
                .map(entry -> new Request(entry.script.first().source(), entry.parameters, ResultOptions.DEFAULT))
                .toList();
        try {
            return runner.runBatch(
                    entries.get(0).script.first(),
                    requests,
                    entries.get(0).script.returnsKeys(),
                    timeoutSeconds);

        } catch (BatchFailure failure) {
            throw aborted(entries, failure.entry(), runner.explain(failure.error()));
        } catch (SQLException failure) {
            throw aborted(entries, entries.size() - 1, runner.explain(failure));
        }
    }

    private BatchResult inTurn(List<BatchEntry> entries, int timeoutSeconds) throws SQLException {
        long[] counts = new long[entries.size()];
        List<Result> keys = new ArrayList<>();
        int done = 0;
        long statements = entries.stream()
                .mapToLong(entry -> entry.script.statementCount())
                .sum();
        try (ImplicitTransaction transaction = new ImplicitTransaction(session, runner, statements, timeoutSeconds)) {
            for (BatchEntry entry : entries) {
                for (Answer answer : transaction.run(entry.script, entry.parameters, ResultOptions.DEFAULT)) {
                    counts[done] += Math.max(answer.result().count(), 0);
                    if (entry.script.returnsKeys()) {
                        keys.add(answer.result());
                    } else {
                        answer.result().close();
                    }
                }
                done++;
            }
            transaction.commit();
        } catch (SQLException failure) {
            throw aborted(entries, Math.min(done, counts.length - 1), failure);
        }
        return new BatchResult(counts, Result.concat(keys));
    }

    private static BatchUpdateException aborted(List<BatchEntry> entries, int index, SQLException error) {
        long[] counts = new long[entries.size()];
        Arrays.fill(counts, Statement.EXECUTE_FAILED);
        String message = "Batch entry %d %s was aborted: %s  Call getNextException to see other errors in the batch."
                .formatted(index, entries.get(index).script.first().source().text(), error.getMessage());
        BatchUpdateException aborted = new BatchUpdateException(message, error.getSQLState(), 0, counts, error);
        aborted.setNextException(error);
        return aborted;
    }
}
