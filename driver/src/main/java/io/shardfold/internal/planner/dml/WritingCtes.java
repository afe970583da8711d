package io.shardfold.internal.planner.dml;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.normalize.RowAddresses;
import io.shardfold.internal.planner.stage.StageBuilder;
import io.shardfold.internal.planner.stage.StageObstacles;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs each WITH entry that writes as a statement of its own, and puts the rows that it returns in its place.
 *
 * <p>On one server, all parts of a statement see the tables as they were before it. Steps that run one after another
 * would see each other's changes. So whatever a later step reads of a changed table is staged before the first, and a
 * later UPDATE or DELETE of that table is told which rows are new.
 */
public final class WritingCtes {
    private final BoundStatement statement;
    private final Block first;
    private final Range target;

    /** The tables that later parts read, and that the first may change. */
    private final List<Range> stale = new ArrayList<>();

    /** The later parts that update or delete rows of the first one's table. */
    private final Set<Block> rivals = new LinkedHashSet<>();

    private WritingCtes(BoundStatement statement, Block first) {
        this.statement = statement;
        this.first = first;
        this.target = Objects.requireNonNull(first.target());
    }

    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        Optional<Block> first = statement.top.children().stream()
                .filter(block -> block.role() == Block.Role.WRITING_CTE)
                // Under RECURSIVE, an entry can name one that stands after it.
                .min(Comparator.comparing(WithClauses::readsWrittenRows));
        return first.isEmpty() ? Optional.empty() : new WritingCtes(statement, first.get()).plan();
    }

    private Optional<Plan> plan() throws SQLException {
        statement.context.validate();
        findLaterUses();
        if (!rivals.stream().allMatch(this::canSkipNewRows)) {
            throw Errors.refusal(
                    "two parts of this statement change %s, and the second would see the rows that the first has changed"
                            .formatted(target.title()),
                    "Run them as two statements in one transaction, or use MERGE.");
        }
        if (!stale.isEmpty()) {
            return StageObstacles.apply(
                    statement, Obstacles.ofTables(statement, stale, "it must be read before the statement changes it"));
        }
        return Rule.first(
                statement,
                same -> StageObstacles.prepare(
                        statement, instance -> instance.path().contains(first)),
                same -> Optional.of(runFirst()));
    }

    private void findLaterUses() throws SQLException {
        Set<Long> changed = changedTables();
        Set<Long> cascaded = referrers(this::cascadesFromFirst, ForeignKey::cascades);
        for (Range range : statement.top.allRanges()) {
            List<Block> path = range.block().path();
            Relation table = range.relation();
            if (range.kind() != Range.Kind.TABLE
                    || table == null
                    || !changed.contains(table.root())
                    || path.contains(first)) {
                continue;
            }
            Optional<Block> writer = path.stream()
                    .filter(step ->
                            step.target() != null && rangesOf(step.target()).contains(range))
                    .findFirst();
            if (writer.isEmpty()) {
                stale.add(range);
            } else if (!(writer.get().tree() instanceof Write.Insert)) {
                if (cascaded.contains(table.root())) {
                    throw Errors.refusal(
                            "a foreign key would change %s before the later part of this statement that also changes it"
                                    .formatted(table.name()),
                            "Run the parts as two statements in one transaction, and change the referring table first.");
                }
                if (targetTables().contains(table.root())) {
                    rivals.add(writer.get());
                }
            }
        }
    }

    /**
     * Of two changes to one row, PostgreSQL keeps the one that runs first, and it runs an entry that nothing names
     * last. So the order of our steps is its order only if the entry is named, or inserts.
     */
    private boolean canSkipNewRows(Block rival) {
        boolean runsFirst = (first.tree() instanceof Write.Insert insert && insert.onConflict() == null)
                || statement.top.allRanges().stream().anyMatch(range -> Objects.equals(range.cte(), first.cte()));
        boolean selectsAddresses = TextEdits.selectedItems(statement.top.tree()).stream()
                .flatMap(item -> statement.tokens(item.span()).stream())
                .anyMatch(token -> token.value().equals("ctid"));
        return runsFirst
                && !selectsAddresses
                && !(rival.tree() instanceof Write.Merge)
                && !(first.tree() instanceof Write.Merge)
                && !target.isView()
                && !Objects.requireNonNull(rival.target()).isView()
                && target.knownRelation().triggers().isEmpty();
    }

    private Plan runFirst() throws SQLException {
        Write write = (Write) first.tree();
        boolean marksRows = !rivals.isEmpty() && !(write instanceof Write.Delete);
        Splice own = statement.splice();
        if (marksRows) {
            String place = "%1$s.tableoid, %1$s.ctid AS %2$s, %3$s"
                    .formatted(Quote.name(target.label()), RowAddresses.PLAIN, key(target));
            own.insert(write.span().end(), (write.returning() == null ? " RETURNING " : ", ") + place);
        }
        String sql = WithClauses.standalone(first, own);
        List<ColumnType> columns = withCollations(write, statement.describe(sql));
        if (!StageBuilder.canTravel(columns)) {
            throw Errors.refusal(
                    "a WITH query that writes returns an anonymous record", "Return its fields as columns.");
        }
        StageBuilder stages = new StageBuilder(statement);
        String reason =
                "WITH query " + Objects.requireNonNull(first.cte()).syntax().name() + " writes";
        Plan alone = new Plan.Delegated(Source.canonical(sql));
        int parameter = stages.add(reason, alone, columns, false).firstParameter();
        int returned = columns.size() - (marksRows ? 3 : 0);
        Splice rest = statement
                .splice()
                .replace(write.span(), new StagedTable(columns.subList(0, returned), parameter).select());
        if (marksRows) {
            StagedTable written = new StagedTable(columns.subList(returned, columns.size()), parameter + returned);
            for (Block rival : rivals) {
                skip(written, statement.context.names(), rival, rest);
            }
        }
        Source next = Source.canonical(rest.text());
        return stages.then(next.kind().isWrite() ? new Plan.Delegated(next) : stages.plan(next.canonical()));
    }

    /** Home tells collations only for a query, so where there may be one, RETURNING is described as a select list. */
    private List<ColumnType> withCollations(Write write, List<ColumnType> columns) throws SQLException {
        Write.Returning returning = write.returning();
        boolean collated = statement.saysCollate(write.span())
                || first.allRanges().stream()
                        .flatMap(range -> range.vars().stream())
                        .map(Var::column)
                        .anyMatch(column -> column != null && column.collation() != null);
        if (returning == null || !collated) {
            return columns;
        }
        List<From> from = new ArrayList<>(List.of(write.target()));
        if (write instanceof Write.Update update) {
            from.addAll(update.from());
        } else if (write instanceof Write.Delete delete) {
            from.addAll(delete.using());
        } else if (write instanceof Write.Merge merge) {
            from.add(0, merge.source());
        }
        String query = " SELECT " + list(returning.items().stream().map(Query.Item::span)) + " FROM "
                + list(from.stream().map(From::span));
        List<ColumnType> exact =
                new ArrayList<>(statement.describe(WithClauses.neededBy(first, statement.splice()) + query));
        exact.addAll(columns.subList(exact.size(), columns.size()));
        return exact;
    }

    private String list(Stream<Span> parts) {
        return parts.map(statement::text).collect(Collectors.joining(", "));
    }

    private static void skip(StagedTable written, NameAllocator names, Block rival, Splice text) {
        Range table = Objects.requireNonNull(rival.target());
        String sameRow = "%1$s.tableoid = %2$s AND %1$s.ctid = %3$s AND %4$s IS NOT DISTINCT FROM %5$s"
                .formatted(Quote.name(table.label()), names.column(0), names.column(1), key(table), names.column(2));
        String isOld = "NOT EXISTS (SELECT FROM " + written.numbered(names) + " WHERE " + sameRow + ")";
        Write write = (Write) rival.tree();
        Expr where = write instanceof Write.Update update ? update.where() : ((Write.Delete) write).where();
        Write.Returning returning = write.returning();
        TextEdits.addCondition(
                where, returning == null ? write.span().end() : returning.span().start(), isOld, text);
    }

    /** What tells a row's server, beside its address there. */
    private static String key(Range table) {
        return table.isSharded() ? table.keySql() : "0";
    }

    /** A write's target, or if that is a view, what is in it. */
    private static List<Range> rangesOf(Range written) {
        Block body = written.body();
        return body == null ? List.of(written) : body.allRanges();
    }

    /** Here and below, a table is known by the root of its partition tree, with which it shares its rows. */
    private Set<Long> targetTables() {
        return rangesOf(target).stream()
                .map(Range::relation)
                .filter(Objects::nonNull)
                .map(Relation::root)
                .collect(Collectors.toSet());
    }

    /** The target's tables and those that refer to them. A trigger can change any table. */
    private Set<Long> changedTables() {
        Collection<Relation> all = statement.context.map.relations();
        Set<Long> changed = new HashSet<>(targetTables());
        if (!(first.tree() instanceof Write.Insert)) {
            changed.addAll(referrers(key -> true, key -> true));
        }
        if (all.stream()
                .anyMatch(table -> !table.triggers().isEmpty()
                        && (changed.contains(table.root()) || table.equals(target.relation())))) {
            all.forEach(table -> changed.add(table.root()));
        }
        return changed;
    }

    /** The tables that refer to the target's by one kind of key, and those that lead to these by another. */
    private Set<Long> referrers(Predicate<ForeignKey> direct, Predicate<ForeignKey> further) {
        ShardMap map = statement.context.map;
        Set<Long> written = targetTables();
        Set<Long> found = new HashSet<>();
        for (int size = -1; size != found.size(); ) {
            size = found.size();
            for (Relation table : map.relations()) {
                for (ForeignKey key : table.foreignKeys()) {
                    long parent = map.relation(key.parent()).map(Relation::root).orElse(key.parent());
                    if ((written.contains(parent) && direct.test(key))
                            || (found.contains(parent) && further.test(key))) {
                        found.add(table.root());
                    }
                }
            }
        }
        return found;
    }

    /** On one server such an action waits for the end of the statement, so later parts still find the old rows. */
    private boolean cascadesFromFirst(ForeignKey key) {
        return key.cascades()
                && (first.tree() instanceof Write.Update
                        ? !Collections.disjoint(first.assignedColumns(), key.parentColumns())
                        : !(first.tree() instanceof Write.Insert));
    }
}
