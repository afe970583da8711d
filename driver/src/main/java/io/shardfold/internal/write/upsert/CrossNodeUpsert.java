package io.shardfold.internal.write.upsert;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.insert.InsertTemplate;
import io.shardfold.internal.write.insert.RowInsert;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * ON CONFLICT where a proposed row can clash with a row on another node, or where DO UPDATE can move a row.
 *
 * <p>The nodes are asked for the <em>holder</em> of each proposed value: the stored row that already has it. Under DO
 * NOTHING a row that has a holder is dropped. Under DO UPDATE the holder is locked and the row takes the holder's
 * shard key, so that it meets the holder on its node and PostgreSQL does the rest. If the proposed key matters to the
 * clause, the row becomes a {@link ConflictUpdate} instead. Either way the row is also {@linkplain RowInsert#check
 * checked} as it was proposed.
 */
public final class CrossNodeUpsert implements RowInsert.ConflictResolver {
    /** With the pauses between them, about five seconds. */
    private static final int ATTEMPTS = 20;

    /** How a CHECK, a partition's bounds and a policy reject a row. */
    private static final Set<String> REJECTIONS = Set.of("23514", "42501");

    private static final Source SAVEPOINT = Source.canonical("SAVEPOINT shardfold_upsert");
    private static final Source ROLLBACK = Source.canonical("ROLLBACK TO shardfold_upsert");
    private static final Source RELEASE = Source.canonical("RELEASE shardfold_upsert");

    private final BoundWrite bound;

    private final Write.OnConflict clause;
    private final ConflictUpdate update;

    /** Depends only on the map, so threads that race to load it do no harm. */
    private volatile @Nullable List<ArbiterIndex> loaded;

    private CrossNodeUpsert(BoundWrite bound, Write.OnConflict clause, ConflictUpdate update) {
        this.bound = bound;

        this.clause = clause;
        this.update = update;
    }

    /** Null if each node can settle the conflicts of its own rows. */
    public static @Nullable CrossNodeUpsert of(BoundWrite bound, Write.Insert insert) throws SQLException {
        Write.OnConflict clause = insert.onConflict();
        if (clause == null || !bound.isShardedTable()) {
            return null;
        }
        Column key = bound.key();
        boolean crossesNodes = bound.base().uniqueKeys().stream()
                        .anyMatch(unique -> unique.claimed()
                                && (clause.constraint() == null || unique.name().equals(clause.constraint())))
                && clause.keys().stream()
                        .noneMatch(expr ->
                                bound.baseColumn(expr).filter(key::equals).isPresent());
        ConflictUpdate update = new ConflictUpdate(bound, insert, clause);
        return crossesNodes || update.isAlwaysNeeded() ? new CrossNodeUpsert(bound, clause, update) : null;
    }

    /**
     * Whether it may be tried as a {@link LocalUpsertFirst}. A trigger or a volatile function would notice, and an update of
     * the value that clashes could hide a clash from a later row.
     */
    boolean mayBeLocal() {
        Set<String> assigned = new HashSet<>();
        clause.assignments().forEach(each -> each.targets().forEach(target -> assigned.add(target.column())));
        assigned.remove(bound.key().name());
        boolean keepsValues = clause.keys().isEmpty()
                ? assigned.isEmpty() || !Claims.mayChange(bound.base(), assigned)
                : clause.keyFilter() == null
                        && clause.keys().stream().allMatch(key -> bound.baseColumn(key)
                                .filter(column -> !column.isComputed() && !assigned.contains(column.name()))
                                .isPresent());
        return keepsValues
                && !update.isAlwaysNeeded()
                && bound.layers().isEmpty()
                && bound.base().triggers().isEmpty()
                && bound.map()
                        .possiblyCalledBy(bound.source().uses())
                        .noneMatch(routine -> routine.isVolatile() && !routine.builtIn());
    }

    /**
     * The search for holders has its rows in memory. So many rows are first sent as if none had a holder elsewhere, and
     * then a batch at a time, if no two of them can meet.
     */
    @Override
    public Result insertAtOnce(WriteContext context, RowInsert sink, HeldRows rows) throws SQLException {
        if (rows.areFew() || !mayBeLocal()) {
            return insert(context, sink, rows.all());
        }
        Optional<Result> local = LocalUpsertFirst.attemptSettled(context.statement(), () -> sink.insert(context, rows));
        if (local.isPresent()) {
            return local.get();
        }
        if (!InsertTemplate.isDivisible(bound, (Write.Insert) bound.write())) {
            return insert(context, sink, rows.all());
        }
        if (repeatAValue(context, sink, rows)) {
            // A row that the condition leaves as it is may be met again.
            if (clause.where() == null) {
                throw affectedTwice();
            }
            return insert(context, sink, rows.all());
        }
        List<Result> results = new ArrayList<>();
        rows.forEachBatch(batch -> results.add(insert(context, sink, batch)));
        return InterleavedResults.inSequence(results);
    }

    private boolean repeatAValue(WriteContext context, RowInsert sink, HeldRows rows) throws SQLException {
        for (ArbiterIndex arbiter : arbiters(context)) {
            Request search = rows.statement(
                    context.request(),
                    sink.columns().size(),
                    from -> arbiter.repeatedValueSql(proposedSql(sink, from)));
            if (!context.read(search).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private static SQLException affectedTwice() {
        return Errors.server(
                "21000",
                "ON CONFLICT DO UPDATE command cannot affect row a second time",
                "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.");
    }

    /**
     * Another transaction can take a value after we found it free. Its claim then fails ours, and we start again, as
     * PostgreSQL does after a speculative insertion.
     */
    @Override
    public Result insert(WriteContext context, RowInsert sink, List<@Nullable String[]> rows) throws SQLException {
        List<ArbiterIndex> arbiters = arbiters(context);
        StatementContext running = context.statement();
        boolean asUpdates = false;
        for (int attempt = 1; ; attempt++) {
            running.control(SAVEPOINT);
            try {
                Optional<Result> result = attempt(context, sink, rows, asUpdates);
                if (result.isEmpty()) {
                    break;
                }
                Claims.settle(running);
                running.control(RELEASE);
                return result.get();
            } catch (PSQLException e) {
                if (!asUpdates && mayBeDueToHoldersKey(e)) {
                    asUpdates = true;
                } else if (attempt >= ATTEMPTS || !violates(e, arbiters)) {
                    throw e;
                } else if (running.keepsSnapshot()) {
                    // The winner's row will never be in this snapshot.
                    throw Errors.server("40001", "could not serialize access due to concurrent update");
                }
                running.control(ROLLBACK);
                running.control(RELEASE);
                // The winner's claim can be committed a moment before its row is.
                LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(250L << Math.min(attempt, 11)));
            }
        }
        running.control(ROLLBACK);
        running.control(RELEASE);
        // The second half finds what has become of the first.
        int half = rows.size() / 2;
        return InterleavedResults.inSequence(List.of(
                insert(context, sink, rows.subList(0, half)), insert(context, sink, rows.subList(half, rows.size()))));
    }

    /** A row that is valid as proposed need not be with its holder's key. An UPDATE makes no such mixture. */
    private boolean mayBeDueToHoldersKey(PSQLException error) {
        return !doesNothing() && update.isPossible() && REJECTIONS.contains(String.valueOf(error.getSQLState()));
    }

    private static boolean violates(PSQLException error, List<ArbiterIndex> arbiters) {
        ServerErrorMessage sent = error.getServerErrorMessage();
        return "23505".equals(error.getSQLState())
                && sent != null
                && arbiters.stream().anyMatch(arbiter -> arbiter.name().equals(sent.getConstraint()));
    }

    private List<ArbiterIndex> arbiters(WriteContext context) throws SQLException {
        List<ArbiterIndex> arbiters = loaded;
        if (arbiters == null) {
            context.validate();
            arbiters = ArbiterIndex.of(context, bound, clause);
            loaded = arbiters;
        }
        return arbiters;
    }

    /** What the rows clash with, under each arbiter. DO UPDATE locks the holders. */
    private List<Map<Integer, ArbiterIndex.Clash>> clashes(
            WriteContext context, RowInsert sink, List<@Nullable String[]> rows) throws SQLException {
        Request proposed = TextRows.statement(rows, sink.columns().size(), from -> proposedSql(sink, from));
        List<Map<Integer, ArbiterIndex.Clash>> clashes = new ArrayList<>();
        for (ArbiterIndex arbiter : arbiters(context)) {
            clashes.add(arbiter.clashes(context, bound.base(), proposed, !doesNothing()));
        }
        return clashes;
    }

    /** A query that gives each proposed row's number, and the table's columns. */
    private String proposedSql(RowInsert sink, String from) {
        String columns = SqlText.list(
                bound.base().columns(),
                column -> update.proposed(sink, column, TextRows::column) + " AS " + Quote.name(column.name()));
        return "SELECT %s, %s FROM %s".formatted(TextRows.NUMBER, columns, from);
    }

    private boolean doesNothing() {
        return clause.assignments().isEmpty();
    }

    /** Several arbiters of DO UPDATE are indexes on the same columns, so any one that covers a row will do. */
    private static Map<Integer, ArbiterIndex.Clash> merged(List<Map<Integer, ArbiterIndex.Clash>> clashes) {
        Map<Integer, ArbiterIndex.Clash> merged = new HashMap<>();
        clashes.forEach(merged::putAll);
        return merged;
    }

    boolean readsProposedKey() {
        return update.isNeeded(false);
    }

    /** For rows that will each be a statement of their own. */
    AimedRows aimInTurn(WriteContext context, RowInsert sink, List<@Nullable String[]> rows) throws SQLException {
        List<Map<Integer, ArbiterIndex.Clash>> clashes = clashes(context, sink, rows);
        return doesNothing()
                ? AimedRows.skippingTaken(sink, rows, clashes)
                : AimedRows.atHolders(sink, rows, merged(clashes));
    }

    /** Empty, and to be undone, if what becomes of one row was misjudged for another. */
    private Optional<Result> attempt(
            WriteContext context, RowInsert sink, List<@Nullable String[]> rows, boolean asUpdates)
            throws SQLException {
        List<Map<Integer, ArbiterIndex.Clash>> clashes = clashes(context, sink, rows);
        if (doesNothing()) {
            AimedRows aimed = AimedRows.skippingTaken(sink, rows, clashes);
            Result result = sink.insert(context, List.copyOf(aimed.sent.values()));
            if (aimed.checkAsProposed(context) || rows.size() == 1) {
                return Optional.of(result);
            }
            Failures.discard(result);
            return Optional.empty();
        }
        Map<Integer, ArbiterIndex.Clash> merged = merged(clashes);
        checkAsProposed(context, sink, rows, merged);
        List<@Nullable String[]> inserted = new ArrayList<>();
        List<Result> results = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            ArbiterIndex.Clash clash = merged.get(i);
            @Nullable String[] row = rows.get(i);
            if (clash == null) {
                inserted.add(row);
                continue;
            }
            RowLocator holder = clash.holder();
            if (!update.isNeeded(clash.sameKey()) && (!asUpdates || clash.sameKey())) {
                inserted.add(AimedRows.withRivalsKey(rows, i, sink.key(), clash));
            } else if (holder != null && clash.first() == i) {
                results.add(update.run(context, sink, row, holder));
            } else {
                throw affectedTwice();
            }
        }
        results.add(sink.insert(context, inserted));
        return Optional.of(InterleavedResults.inSequence(results));
    }

    /** Checks the rows that will not reach their holder's node as they are. */
    private void checkAsProposed(
            WriteContext context,
            RowInsert sink,
            List<@Nullable String[]> rows,
            Map<Integer, ArbiterIndex.Clash> clashes)
            throws SQLException {
        List<@Nullable String[]> altered = new ArrayList<>();
        List<@Nullable String> rivals = new ArrayList<>();
        clashes.forEach((row, clash) -> {
            RowLocator holder = clash.holder();
            if (holder != null && (!clash.sameKey() || update.isAlwaysNeeded())) {
                altered.add(rows.get(row));
                rivals.add(holder.key());
            }
        });
        sink.check(context, altered, rivals);
    }
}
