package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the queries that find the rows which a statement changes or locks. They may find more, since they leave out
 * the conditions that could give another answer the next time.
 */
final class TargetRows {
    private final BoundStatement statement;
    private final Block block;

    /** The statement without its locking clauses. */
    private final Splice text;

    private TargetRows(BoundStatement statement, Block block, Splice text) {
        this.statement = statement;
        this.block = block;
        this.text = text;
    }

    /** With SKIP LOCKED there are none: a row that is moving is locked. */
    static List<Plan.Target> of(BoundStatement statement) {
        List<Block> blocks = statement.ownBlocks();
        List<Query.Lock> locks =
                blocks.stream().flatMap(block -> block.locks().stream()).toList();
        if (locks.stream().anyMatch(Query.Lock::skipLocked)) {
            return List.of();
        }
        Splice text = statement.splice();
        locks.stream().map(Query.Lock::span).distinct().forEach(text::remove);
        // A correlated block is joined by shard key, so that a row which gets another key is no longer its own.
        return blocks.stream()
                .filter(block -> !block.isCorrelated() && block.role() != Block.Role.UNUSED_CTE)
                .flatMap(block -> new TargetRows(statement, block, text).target().stream())
                .toList();
    }

    private Optional<Plan.Target> target() {
        Query.Select select = block.select();
        if (select != null) {
            List<Range> locked = block.ranges().stream().filter(this::isLocked).toList();
            String locks = block.locks().stream()
                    .map(lock -> " " + statement.text(lock.span()))
                    .collect(Collectors.joining());
            return target(locked, select.from(), select.where(), locks);
        }
        Range written = block.target();
        if (!(block.tree() instanceof Write write)
                || write instanceof Write.Insert
                || written == null
                || Exprs.is(write.where(), "CURRENT OF")) {
            return Optional.empty();
        }
        List<From> from = new ArrayList<>(List.of(write.target()));
        from.addAll(write.joined());
        Expr where = write.where();
        if (write instanceof Write.Merge merge
                && merge.clauses().stream().noneMatch(when -> when.match() == Write.When.Match.NOT_MATCHED_BY_SOURCE)) {
            from.add(merge.source());
            where = merge.on();
        }
        String strength = write instanceof Write.Delete ? "UPDATE" : "NO KEY UPDATE";
        return target(List.of(written), from, where, " FOR %s OF %s".formatted(strength, Quote.name(written.label())));
    }

    /** A locking clause does not reach into a WITH entry. */
    private boolean isLocked(Range range) {
        return range.cte() == null
                && block.locks().stream()
                        .anyMatch(lock -> lock.of().isEmpty() || lock.of().contains(range.label()));
    }

    private Optional<Plan.Target> target(List<Range> locked, List<From> from, @Nullable Expr where, String locks) {
        List<Range> sharded =
                locked.stream().filter(range -> !tablesUnder(range).isEmpty()).toList();
        if (sharded.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new Plan.Target(
                sharded.stream()
                        .flatMap(range -> tablesUnder(range).stream())
                        .distinct()
                        .toList(),
                sharded.stream().flatMap(TargetRows::named).distinct().toList(),
                canFind(sharded, from) ? query(sharded, from, where) : null,
                locks));
    }

    private static List<Relation> tablesUnder(Range range) {
        Block body = range.body();
        List<Range> tables = body != null ? body.shardedTables() : range.isSharded() ? List.of(range) : List.of();
        return tables.stream().map(Range::knownRelation).toList();
    }

    private static Stream<Relation> named(Range range) {
        Block body = range.body();
        return body == null || range.isView()
                ? Stream.of(range.knownRelation())
                : body.all().stream()
                        .filter(inner -> !inner.isInView())
                        .flatMap(inner -> inner.ranges().stream())
                        .filter(inner ->
                                inner.relation() != null && !tablesUnder(inner).isEmpty())
                        .map(Range::knownRelation);
    }

    /** A view with an INSTEAD OF trigger need not be one that can be locked. */
    private boolean canFind(List<Range> locked, List<From> from) {
        return !block.hasAliasedJoin()
                && locked.stream()
                        .noneMatch(range -> range.isView()
                                && !range.knownRelation().triggers().isEmpty())
                && from.stream().allMatch(entry -> isRepeatable(entry.span()))
                && block.path().stream()
                        .flatMap(step -> step.ctes().stream())
                        .allMatch(cte -> isRepeatable(cte.syntax().span()));
    }

    private boolean isRepeatable(Span part) {
        return statement.ownBlocks().stream().flatMap(own -> own.callsIn(part)).noneMatch(Block.Call::isVolatile);
    }

    private String query(List<Range> locked, List<From> from, @Nullable Expr where) {
        StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
        Stream.ofNullable(where)
                .flatMap(Exprs::conjuncts)
                .map(Expr::span)
                .filter(this::isRepeatable)
                .forEach(condition -> conditions.add("(" + text.text(condition) + ")"));
        return "%sSELECT pg_catalog.hashtextextended(CAST(ROW(%s) AS text), 0) FROM %s%s"
                .formatted(
                        WithClauses.neededBy(block, text),
                        locked.stream().map(TargetRows::identity).collect(Collectors.joining(", ")),
                        from.stream().map(entry -> text.text(entry.span())).collect(Collectors.joining(", ")),
                        conditions);
    }

    /** A view or a subquery has no system columns. */
    private static String identity(Range range) {
        String label = Quote.name(range.label());
        return range.isSharded()
                ? "%1$s.tableoid, %1$s.ctid, %1$s.xmin, %2$s".formatted(label, range.keySql())
                : label + ".*";
    }
}
