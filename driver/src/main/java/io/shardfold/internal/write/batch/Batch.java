package io.shardfold.internal.write.batch;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.claims.RowClaims;
import io.shardfold.internal.effects.foreignkeys.CrossingKeys;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.LockOrder;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.write.Writes;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.insert.ValuesInsert;
import io.shardfold.internal.write.upsert.AimedBatch;
import io.shardfold.internal.write.upsert.LocalUpsertFirst;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One JDBC batch. Entries that are each one statement for known servers wait, and go to those servers together. Rows
 * on different nodes cannot affect each other, so only the order on each node matters, until an entry must wait for a
 * lock. Any other entry runs by itself, after all that wait.
 */
public final class Batch {
    /** An entry that is yet to be sent, by its position in the batch. */
    private record Waiting(int index, WritePlan.Dispatch dispatch) {}

    /** Has the entries that were sent together undone. */
    private static final class OutOfOrder extends SQLException {
        private static final long serialVersionUID = 1;
    }

    private static final ResultOptions SCROLLING = ResultOptions.DEFAULT.withCursor(
            ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY, ResultSet.CLOSE_CURSORS_AT_COMMIT);

    /** Rows that make their own claims take a round trip each. Together they take at least five. */
    private static final int FEW = 4;

    private final Writes writes;
    private final WriteContext context;
    private final List<Request> entries;
    private final boolean returnKeys;
    private final EntryResults results;
    private final Writes.@Nullable Prepared[] plans;

    private final List<Waiting> waiting = new ArrayList<>();

    /** The waiting entries that must be run by themselves if they turn out to change no row. */
    private final List<Integer> tentative = new ArrayList<>();

    /** The plan of the last entry that waits. */
    private Writes.@Nullable Prepared current;

    private boolean folding;

    /** With {@code returnKeys}, the rows that the entries return are kept. */
    public Batch(Writes writes, List<Request> entries, boolean returnKeys) {
        this.writes = writes;
        this.context = writes.context(entries.get(0));
        this.entries = new ArrayList<>(entries);
        this.plans = new Writes.Prepared[entries.size()];
        this.returnKeys = returnKeys;
        this.results = new EntryResults(entries.size());
    }

    /**
     * Runs the entries in their order and as one unit.
     *
     * @throws BatchFailure if an entry fails
     */
    public BatchResult run() throws SQLException {
        StatementContext statement = context.statement();
        // Folded rows fail together. Only a transaction of our own can be run again to learn which was at fault.
        folding = !statement.inTransaction() && !returnKeys && endOfRun(0) == entries.size();
        try {
            return statement.atomically(this::runAll);
        } catch (BatchFailure failure) {
            if (!folding || !String.valueOf(failure.getSQLState()).matches("(22|23|42).*")) {
                throw failure;
            }
            folding = false;
            waiting.clear();
            tentative.clear();
            return statement.atomically(this::runAll);
        }
    }

    private BatchResult runAll() throws SQLException {
        results.clear();
        for (int start = 0; start < entries.size(); ) {
            int end = endOfUpserts(start);
            if (end > start) {
                flush();
                folding = false;
                complete(start, end);
                upsert(start, end);
            } else {
                end = endOfRun(start);
                add(prepared(start), start, end);
            }
            start = end;
        }
        flush();
        return results.all();
    }

    private int endOfRun(int start) {
        int end = start;
        while (end < entries.size()
                && entries.get(end).source().equals(entries.get(start).source())) {
            end++;
        }
        return end;
    }

    private Writes.Prepared prepared(int index) throws SQLException {
        Writes.Prepared prepared = plans[index];
        if (prepared == null) {
            prepared = blaming(index, () -> writes.prepare(entries.get(index).source()));
            Arrays.fill(plans, index, endOfRun(index), prepared);
        }
        return prepared;
    }

    /**
     * Upserts go together only if they have one form, since another could change the value by which an earlier one
     * clashes. An entry that cannot be planned must wait for its turn to fail.
     */
    private int endOfUpserts(int start) {
        int end = start;
        try {
            while (end < entries.size()
                    && isUpsert(prepared(end), entries.get(end))
                    && formOf(end).equals(formOf(start))) {
                end++;
            }
        } catch (SQLException e) {
            return end;
        }
        return end;
    }

    private Source.Kind kindOf(int index) {
        return entries.get(index).source().kind();
    }

    private String formOf(int index) {
        return entries.get(index).source().fingerprint();
    }

    private boolean isUpsert(Writes.Prepared prepared, Request entry) {
        return prepared.plan() instanceof LocalUpsertFirst
                && !prepared.alone()
                && (!returnKeys || entry.source().prepared());
    }

    private LocalUpsertFirst upsertAt(int index) throws SQLException {
        return (LocalUpsertFirst) prepared(index).plan();
    }

    /** Draws the upserts' defaults, which must not be drawn again when they are repeated. */
    private void complete(int start, int end) throws SQLException {
        for (int from = start; from < end; ) {
            int first = from;
            List<Request> run = entries.subList(from, Math.min(endOfRun(from), end));
            Collections.copy(
                    run, blaming(from, () -> upsertAt(first).written().completed(context.with(run.get(0)), run)));
            from += run.size();
        }
    }

    /**
     * Sends upserts together: each to its own node, or if one clashes on another, to the node where it does. If that fails
     * too, each half is tried in turn.
     */
    private void upsert(int start, int end) throws SQLException {
        if (end - start == 1) {
            runAlone(
                    new Writes.Prepared(
                            upsertAt(start).general(), prepared(start).need(), true),
                    start);
        } else if (!attempt(start, () -> sendAsLocal(start, end)) && !attemptAimed(start, end)) {
            upsert(start, (start + end) / 2);
            upsert((start + end) / 2, end);
        }
    }

    /**
     * False, with nothing done, if the entries cannot run in this way, or would have to wait. They may by then have locked
     * rows and claimed values that one server would not reach until the wait was over.
     */
    private boolean attempt(int start, SqlWork<Boolean> sending) throws SQLException {
        Runnable undo = results.undoingFrom(start);
        if (succeeds(() -> context.statement().patience().without(sending).orElse(false))) {
            return true;
        }
        waiting.clear();
        undo.run();
        return false;
    }

    /** Work that gives false is undone, as is work that fails because of a row. */
    private boolean succeeds(SqlWork<Boolean> work) throws SQLException {
        SqlWork<Boolean> orUndone = () -> {
            if (!work.run()) {
                throw new OutOfOrder();
            }
            return true;
        };
        try {
            return LocalUpsertFirst.attempt(context.statement(), orUndone).isPresent();
        } catch (OutOfOrder undone) {
            return false;
        }
    }

    private boolean attemptAimed(int start, int end) throws SQLException {
        WriteContext first = context.with(entries.get(start));
        Optional<AimedBatch> aimed = endOfRun(start) < end ? Optional.empty() : AimedBatch.of(first.bind());
        AimedBatch.Sender sender = dispatches -> {
            dispatches.forEach((position, dispatch) -> waiting.add(new Waiting(start + position, dispatch)));
            flush();
        };
        return aimed.isPresent() && attempt(start, () -> aimed.get().run(first, entries.subList(start, end), sender));
    }

    private boolean sendAsLocal(int start, int end) throws SQLException {
        for (int from = start; from < end; ) {
            int to = Math.min(endOfRun(from), end);
            add(new Writes.Prepared(upsertAt(from).local(), prepared(from).need(), true), from, to);
            from = to;
        }
        flush();
        return true;
    }

    /** Takes on consecutive entries that have the same statement. */
    private void add(Writes.Prepared prepared, int start, int end) throws SQLException {
        // A row on a node may need a reference row, or a sequence value, that an earlier entry makes on home.
        // A foreign key must have acted on one statement's rows before another meets them.
        // And a DELETE must not remove a duplicate before it has been found.
        if (current != null
                && (current.need() != prepared.need()
                        || current.sharded() != prepared.sharded()
                        || (prepared.need() == Effects.Need.CLAIMS && start > 0 && kindOf(start - 1) != kindOf(start))
                        || (prepared.need() != Effects.Need.NOTHING
                                && !CrossingKeys.of(context.map()).isEmpty()))) {
            flush();
        }
        current = prepared;
        if (prepared.alone() || (prepared.plan().settlesClaims() && entries.size() <= FEW)) {
            flush();
            folding = false;
            for (int index = start; index < end; index++) {
                runAlone(prepared, index);
            }
            return;
        }
        List<WritePlan.@Nullable Dispatch> dispatches = blaming(
                start, () -> prepared.plan().dispatch(context.with(entries.get(start)), entries.subList(start, end)));
        folding &= prepared.plan() instanceof ValuesInsert insert && insert.canFold();
        for (int index = start; index < end; index++) {
            WritePlan.Dispatch dispatch = dispatches.get(index - start);
            if (dispatch == null
                    || (end - start == 1
                            && (dispatch.tentative() || dispatch.nodes().size() > 1))
                    || (returnKeys && !dispatch.request().source().prepared())) {
                flush();
                runAlone(prepared, index);
            } else {
                waiting.add(new Waiting(index, dispatch));
                if (dispatch.tentative()) {
                    tentative.add(index);
                }
            }
        }
        if (!tentative.isEmpty()) {
            flush();
        }
    }

    private void flush() throws SQLException {
        Writes.Prepared prepared = current;
        if (prepared == null || waiting.isEmpty()) {
            return;
        }
        boolean mayPassValues =
                prepared.need() == Effects.Need.CLAIMS && kindOf(waiting.get(0).index) == Source.Kind.UPDATE;
        boolean mayOvertake = !tentative.isEmpty() && prepared.plan().mayAffectOtherRows();
        List<Integer> left = new ArrayList<>();
        if (waiting.size() == 1 || !(mayPassValues || mayOvertake)) {
            send(prepared.need()).forEach(results::add);
            tentative.stream().filter(index -> results.count(index) == 0).forEach(left::add);
        } else if (!sendUnlessOrderMatters(prepared.need())) {
            waiting.forEach(entry -> left.add(entry.index));
        }
        waiting.clear();
        tentative.clear();
        for (int index : left) {
            runAlone(prepared(index), index);
        }
    }

    /** False, with nothing done, if an entry has missed its row or has failed, or a unique value has passed between rows. */
    private boolean sendUnlessOrderMatters(Effects.Need need) throws SQLException {
        StatementContext statement = context.statement();
        return succeeds(() -> {
            boolean claims = need == Effects.Need.CLAIMS;
            List<NodeBatch.Part> parts = send(claims ? Effects.Need.KEYS : need);
            if (parts.stream().anyMatch(part -> part.missesAny(Set.copyOf(tentative)))
                    || (claims && Claims.settlePassing(statement))) {
                parts.forEach(part -> Failures.discard(part.keys()));
                return false;
            }
            parts.forEach(results::add);
            return true;
        });
    }

    /** Sends those that wait. If all their claims are known, the nodes need not log them. */
    private List<NodeBatch.Part> send(Effects.Need need) throws SQLException {
        List<RowClaims> claims = waiting.stream()
                .flatMap(entry -> Stream.ofNullable(entry.dispatch().claims()))
                .toList();
        if (need != Effects.Need.CLAIMS || claims.size() < waiting.size()) {
            return Capture.around(context.statement(), need, () -> sendInOrder(waiting, Brackets.NONE));
        }
        return Capture.around(context.statement(), Effects.Need.KEYS, () -> {
            List<NodeBatch.Part> parts = sendInOrder(waiting, RowClaims.NOT_LOGGED);
            RowClaims.makeAll(context.statement(), claims);
            return parts;
        });
    }

    /** Sends entries at once, or if one must wait for a lock, each half of them in turn. */
    private List<NodeBatch.Part> sendInOrder(List<Waiting> some, Brackets inner) throws SQLException {
        Map<Node, NodeBatch> shares = new TreeMap<>(Comparator.comparingInt(Node::id));
        List<Source> statements = new ArrayList<>();
        for (Waiting entry : some) {
            Request request = entry.dispatch().request();
            for (Node node : entry.dispatch().nodes()) {
                shares.computeIfAbsent(node, unused -> new NodeBatch(context, returnKeys, folding))
                        .add(entry.index(), request);
            }
            if (statements.isEmpty() || !statements.get(statements.size() - 1).equals(request.source())) {
                statements.add(request.source());
            }
        }
        LockOrder<NodeBatch.Outcome> order = new LockOrder<>(
                context.statement(),
                List.copyOf(shares.keySet()),
                statements,
                (node, connection, brackets) ->
                        Objects.requireNonNull(shares.get(node)).run(connection, brackets.holding(inner)));
        Optional<List<NodeBatch.Outcome>> outcomes = some.size() == 1 ? Optional.of(order.run()) : order.atOnce();
        if (outcomes.isPresent()) {
            return parts(outcomes.get());
        }
        List<NodeBatch.Part> parts = new ArrayList<>(sendInOrder(some.subList(0, some.size() / 2), inner));
        parts.addAll(sendInOrder(some.subList(some.size() / 2, some.size()), inner));
        return parts;
    }

    /** Every node runs to its own first failure, so the earliest of those is the one that one server would report. */
    private List<NodeBatch.Part> parts(List<NodeBatch.Outcome> outcomes) throws SQLException {
        Optional<BatchFailure> first = outcomes.stream()
                .map(NodeBatch.Outcome::failure)
                .filter(Objects::nonNull)
                .min(Comparator.comparingInt(BatchFailure::entry));
        if (first.isPresent()) {
            int entry = first.get().entry();
            throw new BatchFailure(entry, writes.aboutUsersText(first.get().error(), entries.get(entry)));
        }
        return outcomes.stream().flatMap(outcome -> outcome.parts().stream()).toList();
    }

    private void runAlone(Writes.Prepared prepared, int index) throws SQLException {
        Request entry = entries.get(index);
        if (returnKeys) {
            results.add(index, blaming(index, () -> writes.run(prepared, entry.with(SCROLLING))));
        } else {
            results.setCount(
                    index, blaming(index, () -> writes.run(prepared, entry)).drain());
        }
    }

    private static <T> T blaming(int index, SqlWork<T> work) throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            throw new BatchFailure(index, e);
        }
    }
}
