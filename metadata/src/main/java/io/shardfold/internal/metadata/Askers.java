package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.Mentions.Use;
import io.shardfold.internal.metadata.Relation.Placement;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The stored code that asks a question which each server answers for itself, such as the time. It goes by names, follows
 * code through all that it uses, and errs towards too much.
 */
public final class Askers {
    /** The built-in functions that measure files. */
    public static final Set<String> SIZES = Set.of(
            "pg_relation_size", "pg_table_size", "pg_indexes_size", "pg_total_relation_size", "pg_database_size");

    static final Askers NONE = new Askers(code -> false, List.of(), List.of(), List.of());

    private final Predicate<Mentions> asksItself;
    private final Set<String> routines = new HashSet<>();
    private final Set<String> whenRead = new HashSet<>();
    private final Set<String> whenWritten = new HashSet<>();
    private final boolean onHome;

    private Askers(
            Predicate<Mentions> asksItself, List<Relation> relations, List<RelationRow> rows, List<RoutineRow> code) {
        this.asksItself = asksItself;
        Map<String, Mentions> parsed = new HashMap<>();
        Predicate<String> asks = text -> asks(parsed.computeIfAbsent(text, Mentions::new));
        Map<Long, RelationRow> byOid = rows.stream().collect(Collectors.toMap(RelationRow::oid, row -> row));
        for (int before = -1; before != count(); ) {
            before = count();
            code.stream().filter(row -> asks.test(row.body())).forEach(row -> routines.add(row.name()));
            relations.forEach(relation -> visit(relation, byOid, asks));
        }
        this.onHome = runsOnHome(relations, byOid, code);
    }

    static Askers ofTime(List<Relation> relations, List<RelationRow> rows, List<RoutineRow> code) {
        return new Askers(
                text -> text.reach.clock()
                        || text.calls.stream()
                                .anyMatch(name -> BuiltIns.reach(name).clock()),
                relations,
                rows,
                code);
    }

    static Askers ofSizes(List<Relation> relations, List<RelationRow> rows, List<RoutineRow> code) {
        return new Askers(text -> text.calls.stream().anyMatch(SIZES::contains), relations, rows, code);
    }

    /** A quick test of a word, before {@link #firstIn} reads the whole text. */
    public boolean includes(String name) {
        return routines.contains(name) || whenRead.contains(name) || whenWritten.contains(name);
    }

    /** The name of a function, view or table that will ask if this text runs. */
    public Optional<String> firstIn(String sql) {
        return firstIn(new Mentions(sql));
    }

    /** Whether a function's body, or that of a DO block, would ask. */
    public boolean wouldInclude(String body) {
        return asks(new Mentions(body));
    }

    /** Whether home may run some of it. Column defaults count only where a view or a function leaves a column to them. */
    public boolean runsOnHome() {
        return onHome;
    }

    private int count() {
        return routines.size() + whenRead.size() + whenWritten.size();
    }

    private boolean asks(Mentions code) {
        return asksItself.test(code) || firstIn(code).isPresent();
    }

    private Optional<String> firstIn(Mentions code) {
        return Stream.concat(
                        code.calls.stream().filter(routines::contains),
                        code.names.stream()
                                .filter(name -> name.use() != Use.TYPE
                                        && (name.use() == Use.WRITE ? whenWritten : whenRead).contains(name.name()))
                                .map(Mentions.Name::name))
                .findFirst();
    }

    private void visit(Relation relation, Map<Long, RelationRow> rows, Predicate<String> asks) {
        RelationRow row = Objects.requireNonNull(rows.get(relation.oid()));
        if (Stream.of(row.viewSql(), row.policies()).filter(Objects::nonNull).anyMatch(asks)) {
            whenRead.add(row.name());
        }
        if (whenRead.contains(row.name())
                || anyAsks(row.triggerFunctions())
                || relation.columns().stream()
                        .map(Column::defaultSql)
                        .filter(Objects::nonNull)
                        .anyMatch(asks)
                || (row.viewSql() != null
                        && new Mentions(row.viewSql())
                                .names.stream().anyMatch(name -> whenWritten.contains(name.name())))) {
            whenWritten.add(row.name());
        }
        if (whenWritten.contains(row.name())) {
            // A change of a parent reaches the rows that refer to it, and their triggers.
            relation.foreignKeys().stream()
                    .filter(key -> key.cascades() && anyAsks(row.triggerFunctions()))
                    .map(key -> rows.get(key.parent()))
                    .filter(Objects::nonNull)
                    .forEach(parent -> whenWritten.add(parent.name()));
        }
    }

    private boolean anyAsks(Collection<String> functions) {
        return functions.stream().anyMatch(routines::contains);
    }

    private boolean runsOnHome(List<Relation> relations, Map<Long, RelationRow> rows, List<RoutineRow> code) {
        Set<String> triggers = new HashSet<>();
        for (Relation relation : relations) {
            List<String> own = Objects.requireNonNull(rows.get(relation.oid())).triggerFunctions();
            boolean hidesDefault = relation.view() != null
                    && relation.view().updatable().contains(Relation.Event.INSERT)
                    && whenWritten.contains(relation.name());
            if (relation.placement() != Placement.SHARDED
                    && (anyAsks(own) || whenRead.contains(relation.name()) || hidesDefault)) {
                return true;
            }
            triggers.addAll(own);
        }
        return code.stream()
                .anyMatch(row ->
                        routines.contains(row.name()) && row.keyKind() == null && !triggers.contains(row.name()));
    }
}
