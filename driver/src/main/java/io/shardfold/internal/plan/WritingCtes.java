package io.shardfold.internal.plan;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.Query;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Runs each WITH entry that writes as a statement of its own, and puts the rows that it returns in its place.
 *
 * <p>On one server, all parts of a statement see the tables as they were before it. Steps that run one after another
 * would see each other's changes. So whatever a later step reads of a changed table is staged before the first, and a
 * later UPDATE or DELETE of that table is told which rows are new.
 */
final class WritingCtes {
    private final Draft draft;
    private final Block first;
    private final Range target;

    /** The tables that later parts read, and that the first may change. */
    private final List<Range> stale = new ArrayList<>();

    /** The later parts that update or delete rows of the first one's table. */
    private final Set<Block> rivals = new LinkedHashSet<>();

    private WritingCtes(Draft draft, Block first) {
        this.draft = draft;
        this.first = first;
        this.target = Objects.requireNonNull(first.target());
    }

    static Optional<Plan> apply(Draft draft) throws SQLException {
        Optional<Block> first = draft.top.children().stream()
                .filter(block -> block.role() == Block.Role.WRITING_CTE)
                .findFirst();
        return first.isEmpty() ? Optional.empty() : Optional.of(new WritingCtes(draft, first.get()).plan());
    }

    private Plan plan() throws SQLException {
        draft.planner.validate();
        findLaterUses();
        if (!rivals.stream().allMatch(this::canSkipNewRows)) {
            throw Errors.refusal(
                    "two parts of this statement change %s, and the second would see the rows that the first has changed"
                            .formatted(target.title()),
                    "Run them as two statements in one transaction, or use MERGE.");
        }
        if (!stale.isEmpty()) {
            return Staging.apply(
                    draft, Obstacles.ofTables(draft, stale, "it must be read before the statement changes it"));
        }
        Optional<Plan> prepared =
                Staging.prepare(draft, instance -> instance.path().contains(first));
        return prepared.isPresent() ? prepared.get() : runFirst();
    }

    private void findLaterUses() {
        Set<Relation> changed = changedTables();
        for (Range range : draft.top.allRanges()) {
            List<Block> path = range.block().path();
            if (range.kind() != Range.Kind.TABLE || !changed.contains(range.relation()) || path.contains(first)) {
                continue;
            }
            Optional<Block> writer = path.stream()
                    .filter(step ->
                            step.target() != null && rangesOf(step.target()).contains(range))
                    .findFirst();
            if (writer.isEmpty()) {
                stale.add(range);
            } else if (!(writer.get().tree() instanceof Write.Insert)
                    && tablesOf(target).contains(range.relation())) {
                rivals.add(writer.get());
            }
        }
    }

    /**
     * Of two changes to one row, PostgreSQL keeps the one that runs first, and it runs an entry that nothing names
     * last. So the order of our steps is its order only if the entry is named, or inserts.
     */
    private boolean canSkipNewRows(Block rival) {
        boolean runsFirst = (first.tree() instanceof Write.Insert insert && insert.onConflict() == null)
                || draft.top.allRanges().stream().anyMatch(range -> Objects.equals(range.cte(), first.cte()));
        boolean selectsAddresses = Walk.all(draft.top.tree(), Query.Select.class).stream()
                .flatMap(select -> select.items().stream())
                .anyMatch(item -> draft.tokens(item.span()).stream()
                        .anyMatch(token -> token.value().equals("ctid")));
        return runsFirst
                && !selectsAddresses
                && !(rival.tree() instanceof Write.Merge)
                && !(first.tree() instanceof Write.Merge)
                && !target.isView()
                && !Objects.requireNonNull(rival.target()).isView()
                && Objects.requireNonNull(target.relation()).triggers().isEmpty();
    }

    private Plan runFirst() throws SQLException {
        Write write = (Write) first.tree();
        boolean marksRows = !rivals.isEmpty() && !(write instanceof Write.Delete);
        Splice own = draft.splice();
        if (marksRows) {
            own.insert(
                    write.span().end(),
                    (write.returning() == null ? " RETURNING " : ", ")
                            + "%1$s.tableoid, %1$s.ctid AS %2$s, %3$s"
                                    .formatted(Quote.name(target.label()), RowAddresses.PLAIN, key(target)));
        }
        String sql = Ctes.standalone(first, own);
        List<ColumnType> columns = draft.planner.describe(sql);
        if (!Stages.canTravel(columns)) {
            throw Errors.refusal(
                    "a WITH query that writes returns an anonymous record", "Return its fields as columns.");
        }
        Stages stages = new Stages(draft);
        int parameter = stages.add(
                        "WITH query %s writes"
                                .formatted(Objects.requireNonNull(first.cte())
                                        .syntax()
                                        .name()),
                        new Plan.Delegated(Source.canonical(sql)),
                        columns,
                        false)
                .firstParameter();
        int returned = columns.size() - (marksRows ? 3 : 0);
        Splice rest =
                draft.splice().replace(write.span(), new StagedTable(columns.subList(0, returned), parameter).select());
        if (marksRows) {
            StagedTable written = new StagedTable(
                    Remainder.numbered(columns.subList(returned, columns.size())), parameter + returned);
            rivals.forEach(rival -> skip(written, rival, rest));
        }
        Source next = Source.canonical(rest.text());
        return stages.then(next.kind().isWrite() ? new Plan.Delegated(next) : stages.plan(next.canonical()));
    }

    private static void skip(StagedTable written, Block rival, Splice text) {
        Range table = Objects.requireNonNull(rival.target());
        String isOld =
                " NOT EXISTS (SELECT FROM (%1$s) AS %2$s WHERE %3$s.tableoid = %4$s AND %3$s.ctid = %5$s AND %6$s IS NOT DISTINCT FROM %7$s) "
                        .formatted(
                                written.select(),
                                Remainder.LABEL,
                                Quote.name(table.label()),
                                Remainder.column(0),
                                Remainder.column(1),
                                key(table),
                                Remainder.column(2));
        Write write = (Write) rival.tree();
        Expr where = write instanceof Write.Update update ? update.where() : ((Write.Delete) write).where();
        if (where != null) {
            text.replace(where.span(), " (" + text.text(where.span()) + ") AND" + isOld);
        } else {
            text.insert(
                    write.returning() == null
                            ? write.span().end()
                            : write.returning().span().start(),
                    " WHERE" + isOld);
        }
    }

    /** What tells a row's server, beside its address there. */
    private static String key(Range table) {
        Var key = table.key();
        return key == null ? "0" : Quote.name(table.label(), key.name());
    }

    /** A write's target, or if that is a view, what is in it. */
    private static List<Range> rangesOf(Range written) {
        Block body = written.body();
        return body == null ? List.of(written) : body.allRanges();
    }

    private static List<Relation> tablesOf(Range written) {
        return rangesOf(written).stream()
                .map(Range::relation)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The target's tables and those that refer to them. A trigger can change any table. */
    private Set<Relation> changedTables() {
        Collection<Relation> all = draft.planner.map.relations();
        Set<Relation> changed = Collections.newSetFromMap(new IdentityHashMap<>());
        changed.addAll(tablesOf(target));
        boolean cascades = !(first.tree() instanceof Write.Insert);
        for (int size = -1; cascades && size != changed.size(); ) {
            size = changed.size();
            Set<Long> parents = changed.stream().map(Relation::oid).collect(Collectors.toSet());
            all.stream()
                    .filter(table -> table.foreignKeys().stream().anyMatch(key -> parents.contains(key.parent())))
                    .forEach(changed::add);
        }
        Relation written = target.relation();
        if ((written != null && !written.triggers().isEmpty())
                || changed.stream().anyMatch(table -> !table.triggers().isEmpty())) {
            changed.addAll(all);
        }
        return changed;
    }
}
