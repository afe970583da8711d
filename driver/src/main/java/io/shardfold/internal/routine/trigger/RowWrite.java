package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A write that the driver makes row by row, because a trigger must see each row first or a call must be made for each.
 * The rows are read or built, passed through the triggers, and then written with their values spelled out.
 */
public abstract class RowWrite {
    final Evaluator sql;
    final Calls calls;
    final Triggers triggers;
    final Request request;
    final Write write;
    final Relation table;
    final Type rowType;

    /** Whether code may look at the table, and must then find the earlier rows written. */
    final boolean interleaved;

    private final Evaluator.Runner plain;
    private final List<Result> results = new ArrayList<>();

    /** What a write needs of the statement that it is part of. {@code plain} runs a write that needs nothing more from here. */
    public record Tools(Evaluator sql, Calls calls, Triggers triggers, Evaluator.Runner plain) {}

    RowWrite(Tools tools, Request request, Relation table) throws SQLException {
        this.sql = tools.sql;
        this.calls = tools.calls;
        this.triggers = tools.triggers;
        this.plain = tools.plain;
        this.request = request;
        this.write = (Write) request.source().tree();
        this.table = table;
        this.rowType = sql.types.named(table.sqlName());
        ShardMap map = sql.context.map();
        CodePlacement placement = CodePlacement.of(map);
        Stream<Reach> code = Stream.concat(
                rowTriggers(map, table).map(placement::reachOf),
                Stream.concat(Stream.of(request.source().uses()), defaults(table))
                        .flatMap(uses -> Calls.calledBy(map, uses).stream())
                        .filter(Routine::isVolatile)
                        .map(Routine::reach));
        this.interleaved = code.anyMatch(CodePlacement::leavesHome);
    }

    /** Runs any write, row by row if it must be. */
    public static Result run(Tools tools, Request written) throws SQLException {
        ShardMap map = tools.sql.context.map();
        Write write = (Write) written.source().tree();
        Relation table =
                map.resolve(write.target().name(), tools.sql.context.scope()).orElse(null);
        Request request = tools.calls.withConstantCallsMade(written);
        boolean hasCalls = tools.calls.hasAny(request);
        if (write instanceof Write.Merge) {
            return tools.plain.run(request);
        }
        Trigger.Operation operation =
                Trigger.Operation.valueOf(ViewRules.eventOf(write).name());
        boolean upsert = write instanceof Write.Insert insert
                && insert.onConflict() != null
                && !insert.onConflict().assignments().isEmpty();
        boolean fires = table != null
                && rowTriggers(map, table)
                        .anyMatch(trigger ->
                                trigger.firesOn(operation) || (upsert && trigger.firesOn(Trigger.Operation.UPDATE)));
        if (table == null || (table.view() != null && !fires)) {
            return tools.plain.run(
                    hasCalls && write instanceof Write.Insert ? RowInsert.withSourceRead(tools, request) : request);
        }
        if (!fires && !hasCalls && !(write instanceof Write.Insert && hasDefaultForDriver(map, table))) {
            return tools.plain.run(request);
        }
        tools.sql.describe(request);
        RowWrite rows = write instanceof Write.Insert
                ? new RowInsert(tools, request, table)
                : new RowUpdate(tools, request, table);
        rows.requirePrivilege(operation);
        rows.writeAll();
        return rows.result();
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

    /** A trigger must not fire for a role that may not write. */
    private void requirePrivilege(Trigger.Operation operation) throws SQLException {
        String test = operation == Trigger.Operation.DELETE ? "has_table_privilege" : "has_any_column_privilege";
        record Allowed(boolean is) {}
        Allowed allowed = StatementCache.slot(sql.context, Allowed.class, operation.name(), table.oid())
                .getOr(() -> new Allowed(Rows.test(
                        sql.context.describer(),
                        "SELECT pg_catalog." + test + "(CAST(? AS oid), ?)",
                        table.oid(),
                        operation.name())));
        if (!allowed.is) {
            throw Errors.server(
                    "42501",
                    "permission denied for %s %s".formatted(table.view() == null ? "table" : "view", table.name()));
        }
    }

    abstract void writeAll() throws SQLException;

    /** A statement that changes nothing, and gives the columns of RETURNING. */
    abstract Request forNoRows() throws SQLException;

    private Result result() throws SQLException {
        return results.isEmpty() && table.view() == null
                ? plain.run(forNoRows())
                : results.isEmpty() ? returned(List.of()) : InterleavedResults.inSequence(results);
    }

    /** Passes rows through their triggers. Those of a view have then been written. */
    final List<Change> announce(List<Change> rows, Set<String> columns) throws SQLException {
        if (table.view() == null) {
            return triggers.before(rows, Trigger.Timing.BEFORE, columns);
        }
        results.add(returned(triggers.before(rows, Trigger.Timing.INSTEAD_OF, columns)));
        return List.of();
    }

    private Result returned(List<Change> rows) throws SQLException {
        if (write.returning() == null) {
            return Result.ofCount(rows.size());
        }
        Rewrite text = new Rewrite(request);
        String values = text.select(Table.of(
                Type.record(rowType.fields()), rows.stream().map(Change::row).toList()));
        return sql.result(text.request(
                "SELECT %s FROM (%s) %s".formatted(returning().replaceFirst("(?i)returning", ""), values, label())));
    }

    /** Sends one statement of the write. Whether it has changed any row. */
    final boolean send(Request statement) throws SQLException {
        Result result = plain.run(WriteContext.unstreamed(statement));
        results.add(result);
        if (interleaved) {
            triggers.collect();
        }
        return result.changedAny();
    }

    final void adopt(RowWrite other) {
        results.addAll(other.results);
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
        Write.Returning returning = write.returning();
        return returning == null ? "" : " " + text(returning.span());
    }

    /** The clause with a space after it, or nothing. */
    final String with() {
        Query.With with = write.with();
        return with == null ? "" : text(with.span()) + " ";
    }

    static SQLException partialColumn(Write.Target target) {
        return Errors.refusal(
                "a part of column %s cannot be set where the driver runs a trigger or a function for each row"
                        .formatted(target.column()),
                "Set the whole column.");
    }
}
