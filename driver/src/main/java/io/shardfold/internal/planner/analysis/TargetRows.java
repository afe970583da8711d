package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Targets;
import io.shardfold.internal.plan.Targets.Reading;
import io.shardfold.internal.plan.Targets.Rights;
import io.shardfold.internal.plan.Targets.Target;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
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
    /** The digest of last resort, which changes with every commit on its server. */
    private static final String ALL_COMMITS =
            "SELECT pg_catalog.hashtextextended(CAST(pg_catalog.pg_current_snapshot() AS text), 0)";

    /**
     * The rows that one block changes or locks.
     *
     * @param takesAll whether it does so with every row that meets its condition
     * @param canLeaveOut whether a further condition only takes rows away from it
     */
    private record Search(
            List<Range> ranges,
            List<From> from,
            @Nullable Expr where,
            String locks,
            boolean takesAll,
            boolean canLeaveOut) {}

    private final BoundStatement statement;
    private final Rights rights;

    /** The statement without its locking clauses. */
    private final Splice text;

    private final Splice kept;
    private final List<Target> targets = new ArrayList<>();

    /** Whether some of its rows cannot be found ahead of it. */
    private boolean hasUnknownRows;

    private TargetRows(BoundStatement statement, Rights rights) {
        this.statement = statement;
        this.rights = rights;
        this.text = statement.splice();
        this.kept = statement.splice();
        statement.ownBlocks().stream()
                .flatMap(block -> block.locks().stream())
                .map(Query.Lock::span)
                .distinct()
                .forEach(text::remove);
        for (Block block : statement.ownBlocks()) {
            // A correlated block is joined by shard key, so that a row which gets another key is no longer its own.
            if (block.isCorrelated()) {
                hasUnknownRows |= !block.locks().isEmpty();
            } else if (block.role() != Block.Role.UNUSED_CTE) {
                searchOf(block).ifPresent(search -> add(block, search));
            }
        }
    }

    static List<Target> all(BoundStatement statement) {
        return statement.skipsLocked() ? List.of() : new TargetRows(statement, Rights.LOCK).targets;
    }

    /** Those, with the SQL that keeps the statement to them and to its {@link WriteInputs}. */
    public static Targets of(BoundStatement statement, Rights rights) throws SQLException {
        if (statement.skipsLocked() || statement.sql.kind() == Source.Kind.CALL) {
            return new Targets(List.of(), Reading.NOTHING, null, statement.sql);
        }
        if (!statement.changesRows()) {
            boolean reads = !StatementParts.tablesRead(statement.top).isEmpty();
            return new Targets(List.of(), reads ? Reading.AS_QUERY : Reading.NOTHING, null, statement.sql);
        }
        return new TargetRows(statement, rights).withInputs(new WriteInputs(statement));
    }

    private Targets withInputs(WriteInputs inputs) throws SQLException {
        Source keptSql = statement.sql.withText(kept.text());
        String digest = inputs.hasAny() && !inputs.areInSeveralWrites()
                ? inputs.digest(text, range -> identity(range, false)).orElse(null)
                : null;
        boolean mustStage = inputs.canBeStaged() && (digest == null || hasUnknownRows);
        if (hasUnknownRows || (digest == null && inputs.callsReader())) {
            digest = ALL_COMMITS;
        }
        Splice checked = new Splice(keptSql.canonical());
        if (digest != null) {
            Conditions.add(checked, keptSql.tree(), "(SELECT shardfold.require_inputs((" + digest + ")))");
        }
        boolean isChecked = !checked.text().equals(keptSql.canonical());
        Reading reading;
        if (inputs.canBeStaged()) {
            reading = isChecked && !mustStage ? Reading.CHECKED_TABLES : Reading.UNCHECKED_TABLES;
        } else {
            boolean pinned =
                    statement.top.tree() instanceof Write write && PinnedReads.mayBeIn(write, statement.context.map);
            reading = isChecked || pinned ? Reading.IN_PLACE : Reading.NOTHING;
        }
        return new Targets(targets, reading, isChecked ? digest : null, keptSql.withText(checked.text()));
    }

    private Optional<Search> searchOf(Block block) {
        Query.Select select = block.select();
        if (select != null) {
            List<Range> locked =
                    block.ranges().stream().filter(TargetRows::isLocked).toList();
            String locks = block.locks().stream()
                    .map(lock -> " " + statement.text(lock.span()))
                    .collect(Collectors.joining());
            // A subquery may be read only in part.
            boolean takesAll = block.equals(statement.top) && block.limit() == null;
            return Optional.of(new Search(locked, select.from(), select.where(), locks, takesAll, true));
        }
        Range written = block.target();
        if (!(block.tree() instanceof Write write)
                || write instanceof Write.Insert
                || written == null
                || isByAddress(write, written)) {
            return Optional.empty();
        }
        String locks = " FOR %s OF %s"
                .formatted(write instanceof Write.Delete ? "UPDATE" : "NO KEY UPDATE", Quote.name(written.label()));
        List<From> from = new ArrayList<>(List.of(write.target()));
        from.addAll(write.joined());
        if (!(write instanceof Write.Merge merge)) {
            return Optional.of(new Search(List.of(written), from, write.where(), locks, true, true));
        }
        if (merge.clauses().stream().anyMatch(when -> when.match() == Write.When.Match.NOT_MATCHED_BY_SOURCE)) {
            return Optional.of(new Search(List.of(written), from, null, locks, false, false));
        }
        from.add(merge.source());
        boolean changesMatches = merge.clauses().stream()
                .anyMatch(
                        when -> when.match() == Write.When.Match.MATCHED && when.action() != Write.When.Action.NOTHING);
        return Optional.of(new Search(List.of(written), from, merge.on(), locks, changesMatches, true));
    }

    /** An address is that of one version of a row, so no snapshot can add rows to such a write. */
    private static boolean isByAddress(Write write, Range written) {
        return Exprs.is(write.where(), "CURRENT OF")
                || Stream.ofNullable(write.where())
                        .flatMap(Exprs::conjuncts)
                        .anyMatch(condition -> Exprs.is(condition, "=")
                                && condition.operands().get(0) instanceof Expr.Name name
                                && name.parts().equals(List.of(written.label(), "ctid")));
    }

    /** A locking clause does not reach into a WITH entry. */
    private static boolean isLocked(Range range) {
        return range.cte() == null
                && range.block().locks().stream()
                        .anyMatch(lock -> lock.of().isEmpty() || lock.of().contains(range.label()));
    }

    private void add(Block block, Search search) {
        boolean onHome = statement.top.shardedTables().isEmpty();
        List<Range> held = search.ranges.stream()
                .filter(range ->
                        onHome ? range.relation() != null : !shardedUnder(range).isEmpty())
                .toList();
        if (held.isEmpty()) {
            return;
        }
        Expr where = search.where;
        boolean exact = search.takesAll && (where == null || statement.isRepeatable(where.span()));
        // A view with an INSTEAD OF trigger need not be one that can be locked.
        boolean canLock = rights == Rights.LOCK
                && held.stream()
                        .noneMatch(range -> range.isView()
                                && !range.knownRelation().triggers().isEmpty());
        boolean staysInPlace = exact && canLock && held.stream().allMatch(TargetRows::isTable);
        List<String> columns = held.stream()
                .flatMap(range -> identity(range, staysInPlace).stream())
                .toList();
        String number = "pg_catalog.hashtextextended(CAST(ROW(%s) AS text), 0)".formatted(String.join(", ", columns));
        String query = !columns.isEmpty() && canFind(block, search.from) ? query(block, number, search) : null;
        if (query == null) {
            hasUnknownRows = true;
        } else {
            // IS TRUE makes it a filter. As a join it is expected to have few rows, and may be multiplied with a
            // stage's.
            String isNoted = "(%s IN (SELECT shardfold.noted_rows(%d))) IS TRUE".formatted(number, targets.size());
            String check = "(SELECT shardfold.require_rows(%d, ARRAY(%s), %s))"
                    .formatted(targets.size(), query, search.canLeaveOut);
            Conditions.add(
                    kept,
                    block.tree(),
                    staysInPlace ? isNoted : search.canLeaveOut ? isNoted + " AND " + check : check);
        }
        targets.add(new Target(
                held.stream()
                        .flatMap(range -> shardedUnder(range).stream())
                        .distinct()
                        .toList(),
                held.stream().flatMap(TargetRows::named).distinct().toList(),
                query,
                query != null && canLock ? search.locks : null,
                exact));
    }

    /**
     * The columns that tell a row from the others. Only a row that stays locked keeps its address, and a view or a subquery
     * has none.
     */
    private List<String> identity(Range range, boolean staysInPlace) {
        if (rights == Rights.SOME_COLUMNS) {
            return RowKeys.usedColumns(range);
        }
        List<Var> key = staysInPlace ? List.of() : RowKeys.keyOf(range);
        if (!key.isEmpty()) {
            return key.stream().map(var -> range.column(var.name())).toList();
        }
        return isTable(range)
                ? Stream.of("tableoid", "ctid", "xmin").map(range::column).toList()
                : List.of(Quote.name(range.label()) + ".*");
    }

    private static boolean isTable(Range range) {
        return range.kind() == Range.Kind.TABLE && range.relation() != null && !range.isView();
    }

    private static List<Relation> shardedUnder(Range range) {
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
                                inner.relation() != null && !shardedUnder(inner).isEmpty())
                        .map(Range::knownRelation);
    }

    private boolean canFind(Block block, List<From> from) {
        return !block.hasAliasedJoin()
                && !WithClauses.readsWrittenRows(block)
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

    private String query(Block block, String number, Search search) {
        StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
        Stream.ofNullable(search.where)
                .flatMap(Exprs::conjuncts)
                .map(Expr::span)
                .filter(statement::isRepeatable)
                .forEach(condition -> conditions.add("(" + text.text(condition) + ")"));
        return "%sSELECT %s FROM %s%s"
                .formatted(
                        WithClauses.neededBy(block, text),
                        number,
                        SqlText.list(search.from, entry -> text.text(entry.span())),
                        conditions);
    }
}
