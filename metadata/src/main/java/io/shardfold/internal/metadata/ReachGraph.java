package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.Mentions.Use;
import io.shardfold.internal.metadata.Relation.Placement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Follows stored code through the functions, operators, views and policies that it mentions, cycles included. */
final class ReachGraph {
    /** The functions of one name, a view's query, or a table's policies. */
    private static final class Code {
        Reach reach = Reach.NOTHING;
        final Set<Code> users = new HashSet<>();
    }

    private final Map<String, Routine> builtIns;
    private final Map<String, List<RelationRow>> relationsByName;
    private final Map<String, Code> routines = new HashMap<>();
    private final Map<Long, Code> relations = new HashMap<>();
    private final Set<String> takingRows = new HashSet<>();
    private final List<String> operators;

    /** The relations that each view names itself. */
    private final Map<Long, List<Named>> viewSources = new HashMap<>();

    private record Named(RelationRow relation, Use use) {}

    ReachGraph(Collection<RelationRow> relationRows, List<RoutineRow> routineRows, Map<String, Routine> builtIns) {
        this.builtIns = builtIns;
        this.relationsByName = relationRows.stream().collect(Collectors.groupingBy(RelationRow::name));
        for (RoutineRow routine : routineRows) {
            routines.putIfAbsent(routine.name(), new Code());
            if (routine.takesRow()) {
                takingRows.add(routine.name());
            }
        }
        this.operators = routines.keySet().stream()
                .filter(name -> name.chars().noneMatch(Character::isLetterOrDigit))
                .toList();
        routineRows.forEach(this::link);
        relationRows.forEach(this::link);
        spread();
    }

    Reach ofRoutine(String name) {
        return routine(name).reach;
    }

    /** What a view's query or a table's policies touch. */
    Reach ofRelation(RelationRow relation) {
        return code(relation).reach;
    }

    boolean triggersRunDdl(RelationRow relation) {
        return relation.triggerFunctions().stream()
                .anyMatch(name -> routines.containsKey(name) && ofRoutine(name).ddl());
    }

    /** Whether the view, or one under it, has a sharded table in a FROM clause. */
    boolean readsShardedTable(RelationRow view) {
        return tablesUnder(view).stream()
                .anyMatch(named -> named.use() != Use.TYPE && named.relation().placement() == Placement.SHARDED);
    }

    boolean dependsOnLocalTable(RelationRow view) {
        return tablesUnder(view).stream().anyMatch(named -> named.relation().placement() == Placement.LOCAL);
    }

    private List<Named> tablesUnder(RelationRow view) {
        List<Named> tables = new ArrayList<>();
        Set<Long> seen = new HashSet<>(Set.of(view.oid()));
        Deque<Long> views = new ArrayDeque<>(seen);
        while (!views.isEmpty()) {
            for (Named named : viewSources.getOrDefault(views.pop(), List.of())) {
                if (!named.relation().isView()) {
                    tables.add(named);
                } else if (seen.add(named.relation().oid())) {
                    views.push(named.relation().oid());
                }
            }
        }
        return tables;
    }

    private void link(RoutineRow routine) {
        Code code = routine(routine.name());
        Reach own =
                switch (routine.language()) {
                    case "sql", "plpgsql" -> {
                        link(code, routine.body(), false);
                        yield Reach.NOTHING;
                    }
                    case "c" -> BuiltIns.reach(routine.name());
                    case "internal" -> BuiltIns.reach(routine.body().replaceFirst("_oid$", ""));
                    // Other languages can run SQL only from strings.
                    default -> routine.immutable() ? Reach.NOTHING : Reach.DYNAMIC;
                };
        code.reach = code.reach.plus(own);
    }

    private void link(RelationRow relation) {
        if (relation.viewSql() != null) {
            viewSources.put(relation.oid(), link(code(relation), relation.viewSql(), true));
        } else if (relation.policies() != null) {
            link(code(relation), relation.policies(), true);
        }
    }

    /** In text that the server wrote for us every relation has its schema, so a name without one is no relation. */
    private List<Named> link(Code code, String text, boolean alwaysQualified) {
        Mentions mentions = new Mentions(text);
        code.reach = code.reach.plus(mentions.reach);
        mentions.calls.forEach(name -> linkCall(code, name));
        mentions.fields.stream().filter(takingRows::contains).forEach(name -> linkCall(code, name));
        for (String operator : operators) {
            if (mentions.operators.stream().anyMatch(symbols -> symbols.contains(operator))) {
                linkCall(code, operator);
            }
        }
        List<Named> found = new ArrayList<>();
        for (Mentions.Name name : mentions.names) {
            for (RelationRow relation : relationsByName.getOrDefault(name.name(), List.of())) {
                if (name.schema() == null ? !alwaysQualified : name.schema().equals(relation.schema())) {
                    linkRelation(code, relation, name.use());
                    found.add(new Named(relation, name.use()));
                }
            }
        }
        return found;
    }

    private void linkCall(Code caller, String name) {
        Routine builtIn = builtIns.get(name);
        // Policies often test membership by name, and nodes have the same roles. An OID could only come from a
        // catalog, which needs home by itself.
        if (builtIn != null && !name.equals("pg_has_role")) {
            caller.reach = caller.reach.plus(builtIn.reach());
        }
        if (routines.containsKey(name)) {
            routine(name).users.add(caller);
        }
    }

    private void linkRelation(Code user, RelationRow relation, Use use) {
        if (use != Use.TYPE) {
            code(relation).users.add(user);
        }
        if (relation.placement() == Placement.SHARDED) {
            if (use != Use.TYPE) {
                user.reach = user.reach.plus(new Reach(Set.of(relation.name()), false, false, false));
            }
        } else if (use == Use.WRITE || (relation.placement() == Placement.LOCAL && !relation.isView())) {
            user.reach = user.reach.plus(Reach.HOME);
        }
    }

    /** Hands each reach on to the code that uses it, until none grows. */
    private void spread() {
        Deque<Code> grown = new ArrayDeque<>(routines.values());
        grown.addAll(relations.values());
        while (!grown.isEmpty()) {
            Code used = grown.pop();
            for (Code user : used.users) {
                Reach wider = user.reach.plus(used.reach);
                if (!wider.equals(user.reach)) {
                    user.reach = wider;
                    grown.push(user);
                }
            }
        }
    }

    private Code routine(String name) {
        return Objects.requireNonNull(routines.get(name));
    }

    private Code code(RelationRow relation) {
        return relations.computeIfAbsent(relation.oid(), oid -> new Code());
    }
}
