package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.planner.analysis.PinnedReads;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A write that the driver makes row by row, because a trigger must see each row first or a call must be made for each.
 * The rows are read or built, passed through the triggers, and then written with their values spelled out.
 */
public abstract class RowWrite {
    private static final Pattern LAST_DRAWN = Pattern.compile("(?i)\\b(currval|lastval)\\b");
    private static final Pattern OF_A_LENGTH = Pattern.compile("character( varying)?\\((\\d+)\\)");
    /** How much more heap than its text a row takes on its way through the triggers. */
    private static final int COPIES_OF_A_ROW = 16;

    private static final int HEAP_OF_A_RESULT = 500;

    /** What is left to do when the statement has read its rows. */
    interface Writing {
        void run() throws SQLException;
    }

    final Evaluator sql;
    final Calls calls;
    final Triggers triggers;
    final Request request;
    final BoundWrite bound;
    final Write write;

    /** The table under any simple views, or a view with INSTEAD OF triggers. */
    final Relation table;

    final Type rowType;
    final BaseClauses clauses;

    /** Whether code may look at the table, and must then find the earlier rows written. */
    final boolean interleaved;

    final TrailingClauses trailing;
    private final Evaluator.Runner plain;
    private final List<Result> results = new ArrayList<>();
    private boolean hasWritten;

    /** What a write needs of the statement that it is part of. {@code plain} runs a write that needs nothing more from here. */
    public record Tools(Evaluator sql, Calls calls, Triggers triggers, Evaluator.Runner plain) {}

    RowWrite(Tools tools, Request request) throws SQLException {
        this.sql = tools.sql;
        this.calls = tools.calls;
        this.triggers = tools.triggers;
        this.plain = tools.plain;
        ShardMap map = sql.context.map();
        this.bound = BoundWrite.of(request.source(), map, sql.context.scope()).orElseThrow();
        this.request = request.with(bound.source());
        this.write = bound.write();
        this.table = bound.base();
        this.rowType = sql.types.named(table.sqlName());
        this.clauses = new BaseClauses(bound);
        this.interleaved = codeMaySeeEarlierRows(map);
        this.trailing = new TrailingClauses(bound, clauses);
    }

    private boolean codeMaySeeEarlierRows(ShardMap map) {
        CodePlacement placement = CodePlacement.of(map);
        Stream<Reach> called = Stream.concat(Stream.of(request.source().uses()), defaults(table))
                .flatMap(uses -> Calls.calledBy(map, uses).stream())
                .filter(Routine::isVolatile)
                .map(Routine::reach);
        return Stream.concat(rowTriggers(map, table).map(placement::reachOf), called)
                        .anyMatch(CodePlacement::leavesHome)
                || rowTriggers(map, table)
                        .flatMap(trigger -> placement.bodyOf(trigger).stream())
                        .anyMatch(body -> LAST_DRAWN.matcher(body.text()).find());
    }

    /** The routines for the driver that a part of the statement calls. */
    final List<Routine> calledIn(Span part) {
        return Calls.calledBy(bound.map(), Uses.of(text(part)));
    }

    /** Runs any write, row by row if it must be. */
    public static Result run(Tools tools, Request written) throws SQLException {
        return tools.calls.inWriteSnapshot(written, () -> inOneRound(tools, written));
    }

    private static Result inOneRound(Tools tools, Request written) throws SQLException {
        ShardMap map = tools.sql.context.map();
        Request request = tools.calls.reading(() -> tools.calls.withConstantCallsMade(written));
        boolean hasCalls = tools.calls.hasAny(request);
        Write write = (Write) request.source().tree();
        BoundWrite bound =
                BoundWrite.of(request.source(), map, tools.sql.context.scope()).orElse(null);
        Set<Trigger.Operation> operations = operationsOf(write);
        boolean fires = bound != null
                && rowTriggers(map, bound.base())
                        .anyMatch(trigger -> operations.stream().anyMatch(trigger::firesOn));
        if (bound == null
                || (!fires && bound.base().view() != null)
                || ((fires || hasCalls) && !WriteRights.reachBase(tools.sql.context, bound, operations))) {
            return tools.plain.run(
                    hasCalls && write instanceof Write.Insert
                            ? tools.calls.reading(() -> RowInsert.withSourceRead(tools, request))
                            : request);
        }
        boolean needed =
                fires || hasCalls || (write instanceof Write.Insert && hasDefaultForDriver(map, bound.relation()));
        if (!needed
                || request.source().writesCursorRow()
                || (write instanceof Write.Merge && !RowMerge.canRun(bound))) {
            return tools.plain.run(request);
        }
        tools.sql.describe(request);
        WriteRights.require(tools.sql.context, bound.relation(), operations);
        SqlWork<Result> steps = () -> {
            RowWrite rows = of(tools, request);
            tools.calls.reading(rows::read).run();
            return rows.result();
        };
        return PinnedReads.mayTrail(write, map) ? tools.calls.inWriteSnapshot(steps) : steps.run();
    }

    private static RowWrite of(Tools tools, Request request) throws SQLException {
        return switch (request.source().kind()) {
            case INSERT -> new RowInsert(tools, request);
            case MERGE -> new RowMerge(tools, request);
            default -> new RowUpdate(tools, request, true);
        };
    }

    private static Set<Trigger.Operation> operationsOf(Write write) {
        if (write instanceof Write.Merge merge) {
            return merge.clauses().stream()
                    .filter(when -> when.action() != Write.When.Action.NOTHING)
                    .map(when -> Trigger.Operation.valueOf(when.action().name()))
                    .collect(Collectors.toSet());
        }
        boolean upsert = write instanceof Write.Insert insert
                && insert.onConflict() != null
                && !insert.onConflict().assignments().isEmpty();
        return upsert
                ? Set.of(Trigger.Operation.INSERT, Trigger.Operation.UPDATE)
                : Set.of(Trigger.Operation.valueOf(ViewRules.eventOf(write).name()));
    }

    /** The driver's triggers that come before a row's change or in its place, on a table or on its partitions. */
    static Stream<Trigger> rowTriggers(ShardMap map, Relation table) {
        CodePlacement placement = CodePlacement.of(map);
        return partitions(map, table)
                .flatMap(part -> placement.driverTriggersOf(part).stream())
                .filter(trigger -> trigger.isForEachRow() && trigger.timing() != Trigger.Timing.AFTER);
    }

    /** The table itself and all others of its partition tree. */
    static Stream<Relation> partitions(ShardMap map, Relation table) {
        return map.relations().stream().filter(other -> other.root() == table.root());
    }

    private static Stream<Uses> defaults(Relation table) {
        return table.columns().stream()
                .map(Column::defaultSql)
                .filter(Objects::nonNull)
                .filter(sql -> sql.contains("("))
                .map(Uses::of);
    }

    /** A node computes the defaults of a sharded table, which are known to keep to it. */
    public static boolean hasDefaultForDriver(ShardMap map, Relation table) {
        return table.key() == null
                && map.code().ofWrite(table.oid()).has(Reach.Trait.SHARDED_TRIGGERS)
                && defaults(table)
                        .flatMap(map::calledBy)
                        .anyMatch(routine -> CodePlacement.usesShardedRows(routine.reach()));
    }

    /** Reads all that must not show the statement's own changes. */
    abstract Writing read() throws SQLException;

    /** Passes on the rows one at a time if code must find the earlier ones written, and otherwise in batches. */
    final void inBatches(Calls.OpenRows rows, HeldValues.Action<List<Value>> action) throws SQLException {
        long mostBytes = interleaved ? 0 : sql.context.settings().bytesAtATime() / COPIES_OF_A_ROW;
        List<Value> batch = new ArrayList<>();
        AtomicLong bytes = new AtomicLong();
        AtomicLong room = new AtomicLong(sql.context.settings().mostBytesToHold());
        rows.forEach(row -> {
            int length = String.valueOf(row.text()).length();
            // Each row then has a result of its own, which holds on to its statement's values.
            if (interleaved && write.returning() != null && room.addAndGet(-length - HEAP_OF_A_RESULT) < 0) {
                throw TextRows.tooManyToHold();
            }
            batch.add(row);
            if (bytes.addAndGet(length) > mostBytes) {
                action.take(List.copyOf(batch));
                batch.clear();
                bytes.set(0);
            }
        });
        if (!batch.isEmpty()) {
            action.take(batch);
        }
    }

    /** The result if nothing is written, which still has the columns of RETURNING. */
    abstract Result ofNoRows() throws SQLException;

    final Result resultOf(Request statement) throws SQLException {
        return clauses.asUserExpects(plain.run(WriteContext.unstreamed(statement)));
    }

    private Result result() throws SQLException {
        if (!results.isEmpty()) {
            return InterleavedResults.inSequence(results);
        }
        return table.view() == null && !trailing.returnAfterwards ? ofNoRows() : returned(List.of());
    }

    /** Passes rows through their triggers. Those of a view have then been written. */
    final List<Change> announce(List<Change> rows, Set<String> columns) throws SQLException {
        if (table.view() == null) {
            return triggers.before(rows, Trigger.Timing.BEFORE, columns);
        }
        results.add(returned(triggers.before(rows, Trigger.Timing.INSTEAD_OF, columns).stream()
                .map(Change::row)
                .toList()));
        return List.of();
    }

    /** The statement's result for rows that have been written. */
    private Result returned(List<Value> rows) throws SQLException {
        String clause = clauses.returning(!(write instanceof Write.Delete));
        if (clause.isEmpty()) {
            return Result.ofCount(rows.size());
        }
        Rewrite text = new Rewrite(WriteContext.unstreamed(request));
        String values = text.select(Table.of(Type.record(rowType.fields()), rows));
        Request query = text.request("%s%s FROM (%s) %s"
                .formatted(trailing.with, clause.replaceFirst("RETURNING", "SELECT"), values, label()));
        return clauses.asUserExpects(calls.reading(() -> sql.result(query)));
    }

    /** Sends one statement of the write, which ends in {@link #returning}. Whether it has changed any row. */
    final boolean send(Request statement) throws SQLException {
        if (hasWritten) {
            trailing.requireRepeatable();
        }
        if (trailing.returnAfterwards) {
            List<Value> rows =
                    sql.read(plain.run(statement.with(ResultOptions.asText(0)))).rows();
            if (interleaved) {
                triggers.collect();
            }
            results.add(returned(rows));
            hasWritten |= !rows.isEmpty();
            return !rows.isEmpty();
        }
        Result result = resultOf(statement);
        results.add(result);
        if (interleaved) {
            triggers.collect();
        }
        hasWritten |= result.changedAny();
        return result.changedAny();
    }

    /** SQL for a value as a column would hold it. A cast would cut a string short, where an assignment fails. */
    static String assigned(String value, Column column) {
        String plain = TextRows.cast(value, column);
        Matcher string = OF_A_LENGTH.matcher(column.type());
        if (string.matches()) {
            return "pg_catalog.%s(%s, %s + 4, false)"
                    .formatted(string.group(1) == null ? "bpchar" : "\"varchar\"", plain, string.group(2));
        }
        return column.type().matches("(numeric|time|interval).*")
                ? "CAST(%s AS %s)".formatted(plain, column.type())
                : plain;
    }

    final boolean hasWritten() {
        return hasWritten;
    }

    final void adopt(RowWrite other) {
        results.addAll(other.results);
        hasWritten |= other.hasWritten;
    }

    final Request query(String text) {
        return request.with(Source.canonical(text));
    }

    final Tools tools() {
        return new Tools(sql, calls, triggers, plain);
    }

    final String text(Span span) {
        return span.in(request.source().canonical());
    }

    final String label() {
        return Quote.name(write.target().label());
    }

    /** The clause with a space before it, or nothing. */
    final String returning() {
        if (trailing.returnAfterwards) {
            return " RETURNING " + label() + ".*";
        }
        return clauses.returning(!(write instanceof Write.Delete));
    }

    final String returningAsWritten() {
        Write.Returning returning = write.returning();
        return returning == null ? "" : " " + text(returning.span());
    }

    /** The clause with a space after it, or nothing. */
    final String with() {
        Query.With with = write.with();
        return with == null ? "" : text(with.span()) + " ";
    }

    /** The tables of FROM or USING with something before them, or nothing. */
    final String joined(String before) {
        return write.joined().isEmpty() ? "" : before + SqlText.list(write.joined(), from -> text(from.span()));
    }

    static SQLException partialColumn(Write.Target target) {
        return Errors.refusal(
                "a part of column %s cannot be set where the driver runs a trigger or a function for each row"
                        .formatted(target.column()),
                "Set the whole column.");
    }
}
