package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Conditions;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the queries that find the rows which a statement changes or locks. They may find more, since they leave out
 * the conditions that could give another answer the next time.
 */
public final class TargetRows {
    private final BoundStatement statement;
    private final Block block;

    /** The statement without its locking clauses. */
    private final Splice text;

    private final Splice kept;
    private final int position;

    private TargetRows(BoundStatement statement, Block block, Splice text, Splice kept, int position) {
        this.statement = statement;
        this.block = block;
        this.text = text;
        this.kept = kept;
        this.position = position;
    }

    /** With SKIP LOCKED there are none: such a statement neither waits for a row nor promises to find them all. */
    static List<Plan.Target> all(BoundStatement statement) {
        return skipsLocked(statement) ? List.of() : all(statement, withoutLocks(statement), statement.splice());
    }

    private static List<Plan.Target> all(BoundStatement statement, Splice text, Splice kept) {
        List<Plan.Target> targets = new ArrayList<>();
        for (Block block : statement.ownBlocks()) {
            // A correlated block is joined by shard key, so that a row which gets another key is no longer its own.
            if (!block.isCorrelated() && block.role() != Block.Role.UNUSED_CTE) {
                new TargetRows(statement, block, text, kept, targets.size())
                        .target()
                        .ifPresent(targets::add);
            }
        }
        return targets;
    }

    private static Stream<Query.Lock> locks(BoundStatement statement) {
        return statement.ownBlocks().stream().flatMap(block -> block.locks().stream());
    }

    private static boolean skipsLocked(BoundStatement statement) {
        return locks(statement).anyMatch(Query.Lock::skipLocked);
    }

    private static Splice withoutLocks(BoundStatement statement) {
        Splice text = statement.splice();
        locks(statement).map(Query.Lock::span).distinct().forEach(text::remove);
        return text;
    }

    /** Those, with the SQL that keeps the statement to them and to its {@link WriteInputs}. */
    public static Plan.Targets of(BoundStatement statement) throws SQLException {
        if (skipsLocked(statement)) {
            return new Plan.Targets(List.of(), false, null, statement.sql);
        }
        Splice text = withoutLocks(statement);
        Splice kept = statement.splice();
        List<Plan.Target> targets = all(statement, text, kept);
        WriteInputs inputs = new WriteInputs(statement);
        boolean readsTables = !inputs.tables().isEmpty();
        String digest =
                readsTables || inputs.callsReader() ? inputs.digest(text).orElse(null) : null;
        Source keptSql = statement.sql.withText(kept.text());
        Splice checked = new Splice(keptSql.canonical());
        if (digest != null) {
            Conditions.add(checked, keptSql.tree(), "(SELECT shardfold.require_inputs((" + digest + ")))");
        }
        boolean hasPlace = !checked.text().equals(keptSql.canonical());
        return new Plan.Targets(targets, readsTables, hasPlace ? digest : null, keptSql.withText(checked.text()));
    }

    private Optional<Plan.Target> target() {
        Query.Select select = block.select();
        if (select != null) {
            List<Range> locked = block.ranges().stream().filter(this::isLocked).toList();
            String locks = block.locks().stream()
                    .map(lock -> " " + statement.text(lock.span()))
                    .collect(Collectors.joining());
            // A subquery may be read only in part.
            boolean takesAll = block.equals(statement.top)
                    && block.limit() == null
                    && select.from().stream().noneMatch(From.Join.class::isInstance);
            return target(locked, select.from(), select.where(), locks, takesAll);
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
        boolean takesAll = true;
        if (write instanceof Write.Merge merge) {
            boolean joined =
                    merge.clauses().stream().noneMatch(when -> when.match() == Write.When.Match.NOT_MATCHED_BY_SOURCE);
            takesAll = joined
                    && merge.clauses().stream()
                            .anyMatch(when -> when.match() == Write.When.Match.MATCHED
                                    && when.action() != Write.When.Action.NOTHING);
            if (joined) {
                from.add(merge.source());
                where = merge.on();
            }
        }
        String strength = write instanceof Write.Delete ? "UPDATE" : "NO KEY UPDATE";
        return target(
                List.of(written),
                from,
                where,
                " FOR %s OF %s".formatted(strength, Quote.name(written.label())),
                takesAll);
    }

    /** A locking clause does not reach into a WITH entry. */
    private boolean isLocked(Range range) {
        return range.cte() == null
                && block.locks().stream()
                        .anyMatch(lock -> lock.of().isEmpty() || lock.of().contains(range.label()));
    }

    /** {@code takesAll} says whether the statement changes or locks every row that meets its condition. */
    private Optional<Plan.Target> target(
            List<Range> locked, List<From> from, @Nullable Expr where, String locks, boolean takesAll) {
        boolean onHome = statement.top.shardedTables().isEmpty();
        List<Range> held = locked.stream()
                .filter(range -> onHome ? isTable(range) : !tablesUnder(range).isEmpty())
                .toList();
        if (held.isEmpty()) {
            return Optional.empty();
        }
        boolean found = canFind(held, from);
        boolean exact = found
                && takesAll
                && held.stream().allMatch(TargetRows::isTable)
                && (where == null || statement.isRepeatable(where.span()));
        if (exact) {
            // IS TRUE makes it a filter. As a join it is expected to have few rows, and may be multiplied with a
            // stage's.
            Conditions.add(
                    kept,
                    block.tree(),
                    "(%s IN (SELECT shardfold.noted_rows(%d))) IS TRUE".formatted(number(held), position));
        }
        return Optional.of(new Plan.Target(
                held.stream()
                        .flatMap(range -> tablesUnder(range).stream())
                        .distinct()
                        .toList(),
                held.stream().flatMap(TargetRows::named).distinct().toList(),
                found ? query(held, from, where) : null,
                locks,
                exact));
    }

    private static boolean isTable(Range range) {
        return range.kind() == Range.Kind.TABLE && range.relation() != null && !range.isView();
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
                && block.ranges().stream()
                        .map(Range::body)
                        .filter(Objects::nonNull)
                        .flatMap(Block::allCalls)
                        .noneMatch(Block.Call::isVolatile)
                && from.stream().allMatch(entry -> statement.isRepeatable(entry.span()))
                && block.path().stream()
                        .flatMap(step -> step.ctes().stream())
                        .allMatch(cte -> statement.isRepeatable(cte.syntax().span()));
    }

    private String query(List<Range> locked, List<From> from, @Nullable Expr where) {
        StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
        Stream.ofNullable(where)
                .flatMap(Exprs::conjuncts)
                .map(Expr::span)
                .filter(statement::isRepeatable)
                .forEach(condition -> conditions.add("(" + text.text(condition) + ")"));
        return "%sSELECT %s FROM %s%s"
                .formatted(
                        WithClauses.neededBy(block, text),
                        number(locked),
                        from.stream().map(entry -> text.text(entry.span())).collect(Collectors.joining(", ")),
                        conditions);
    }

    private static String number(List<Range> locked) {
        return "pg_catalog.hashtextextended(CAST(ROW(%s) AS text), 0)"
                .formatted(SqlText.list(locked, TargetRows::identity));
    }

    /** A view or a subquery has no system columns. */
    static String identity(Range range) {
        return (isTable(range) ? "%1$s.tableoid, %1$s.ctid, %1$s.xmin" : "%s.*").formatted(Quote.name(range.label()));
    }
}
