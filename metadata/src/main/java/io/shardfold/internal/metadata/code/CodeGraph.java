package io.shardfold.internal.metadata.code;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.ConstraintRows;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.RelationRow;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineRow;
import io.shardfold.internal.metadata.code.Reach.Trait;
import io.shardfold.internal.metadata.code.Uses.Access;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows what each piece of stored code uses, and so gives it a {@link Reach} that covers all that it may run, however
 * indirectly and through whatever cycles. It goes by names, and does not change once it is built.
 */
public final class CodeGraph {
    public static final CodeGraph EMPTY = new CodeGraph(List.of(), table -> List.of(), List.of(), Map.of(), Uses::of);

    /** Triggers and defaults run where their table is, so its writer takes on only what depends on how the driver runs the write. */
    private static Reach ofWriter(Reach reach) {
        return reach.only(
                        Trait.SIZES,
                        Trait.SIGNALS,
                        Trait.HANDLES_TIMEOUT,
                        Trait.SHARDED_TRIGGERS,
                        Trait.SETS_REPLICATION_ROLE)
                .plus(reach.mayReadClock() ? Reach.of(Trait.CLOCK) : Reach.NOTHING)
                .plus(
                        reach.sharded().isEmpty() && !reach.has(Trait.DDL)
                                ? Reach.NOTHING
                                : Reach.of(Trait.SHARDED_TRIGGERS))
                .plus(reach.only(Trait.STATEMENT_CLOCK));
    }

    /** Dynamic SQL is taken to touch anything, so its text is read only for what each server would answer differently. */
    private static Reach ofStrings(Reach reach) {
        return reach.only(Trait.SETS_SETTING, Trait.READS_UNNAMED_SETTING, Trait.CLOCK, Trait.SIZES, Trait.SIGNALS);
    }

    /** The functions of one name, or a part of a relation's code. {@code heeded} picks what it takes on from the code that it uses. */
    private static final class Code {
        final String name;
        final UnaryOperator<Reach> heeded;
        final List<Code> users = new ArrayList<>();
        Reach reach = Reach.NOTHING;

        Code(String name, UnaryOperator<Reach> heeded) {
            this.name = name;
            this.heeded = heeded;
        }

        /** Takes on a reach, and says whether its own has grown. */
        boolean absorb(Reach other) {
            Reach before = reach;
            reach = reach.plus(heeded.apply(other));
            return !reach.equals(before);
        }
    }

    /**
     * The code that a relation runs.
     *
     * @param query that of a view
     * @param read a view's query, or a table's policies
     * @param triggers its triggers, rules and checks, and those of the tables to which a change of it cascades
     * @param write those triggers, its defaults, and a write of the relations under a view
     */
    private record RelationCode(RelationRow row, @Nullable Uses query, Code read, Code triggers, Code write) {
        boolean hasOnlyInDefaults(Trait trait) {
            return query == null && write.reach.has(trait) && !triggers.reach.has(trait) && !read.reach.has(trait);
        }
    }

    private record Named(RelationCode relation, Access access) {}

    private final Map<String, Routine> builtIns;
    private final Map<String, Code> routines = new HashMap<>();
    private final Set<String> calledImplicitly = new HashSet<>();
    private final Map<Long, RelationCode> relations = new HashMap<>();
    private final Map<String, List<RelationCode>> relationsByName;
    private final List<Code> all = new ArrayList<>();

    /** The traits that some code has. Every statement asks for a few, and most databases have none of them. */
    private final Set<Trait> present = EnumSet.noneOf(Trait.class);

    public CodeGraph(
            Collection<ConstraintRows.Table> tables,
            Function<ConstraintRows.Table, List<ForeignKey>> foreignKeys,
            List<RoutineRow> routineRows,
            Map<String, Routine> builtIns,
            Function<String, Uses> scanner) {
        this.builtIns = builtIns;
        for (RoutineRow row : routineRows) {
            routines.computeIfAbsent(row.name(), name -> code(name, reach -> reach));
            if (row.takesRow() || row.name().chars().noneMatch(Character::isLetterOrDigit)) {
                calledImplicitly.add(row.name());
            }
        }
        for (ConstraintRows.Table table : tables) {
            RelationRow row = table.row();
            relations.put(
                    row.oid(),
                    new RelationCode(
                            row,
                            row.viewSql() == null ? null : scanner.apply(row.viewSql()),
                            code(row.name(), reach -> reach),
                            code(row.name(), CodeGraph::ofWriter),
                            code(row.name(), CodeGraph::ofWriter)));
        }
        relationsByName = relations.values().stream().collect(Collectors.groupingBy(each -> each.row.name()));
        routineRows.forEach(row -> link(row, scanner));
        tables.forEach(table -> link(table, foreignKeys.apply(table), scanner));
        spread();
    }

    /** What a text touches, itself and through stored code. */
    public Reach reachOf(Uses uses) {
        return Uses.inStrings(uses.strings()).stream()
                .map(quoted -> ofStrings(reachOutsideStrings(quoted)))
                .reduce(reachOutsideStrings(uses), Reach::plus);
    }

    private Reach reachOutsideStrings(Uses uses) {
        return codeUsedBy(uses, false).map(code -> code.reach).reduce(ownReach(uses, false), Reach::plus);
    }

    /** The name of a function, view or table whose code has the trait, and would run as part of this text. */
    public Optional<String> firstWith(Trait trait, Uses uses) {
        return present.contains(trait)
                ? codeUsedBy(uses, false)
                        .filter(code -> code.reach.has(trait))
                        .map(code -> code.name)
                        .findFirst()
                : Optional.empty();
    }

    /** The same without the defaults of the tables that the text writes, which it could spell out. */
    public Optional<String> firstBesideDefaults(Trait trait, Uses uses) {
        if (!present.contains(trait)) {
            return Optional.empty();
        }
        Set<Code> ofDefaults = named(uses, false).stream()
                .map(Named::relation)
                .filter(relation -> relation.hasOnlyInDefaults(trait))
                .map(RelationCode::write)
                .collect(Collectors.toSet());
        return codeUsedBy(uses, false)
                .filter(code -> code.reach.has(trait) && !ofDefaults.contains(code))
                .map(code -> code.name)
                .findFirst();
    }

    /** Whether a function writes a table that has the trait in its defaults alone. */
    public boolean inheritsFromDefaults(String routine, Trait trait) {
        return ofRoutine(routine).has(trait)
                && relations.values().stream()
                        .anyMatch(table ->
                                table.hasOnlyInDefaults(trait) && table.write.users.contains(routines.get(routine)));
    }

    /** The uses of a text, and those of each view under it. */
    public List<Uses> withViews(Uses uses) {
        List<Uses> found = new ArrayList<>(List.of(uses));
        under(uses, false).stream()
                .map(named -> named.relation.query)
                .filter(Objects::nonNull)
                .forEach(found::add);
        return found;
    }

    /**
     * Whether a query reads tables of home, and needs nothing but their rows: no state of the session or the server, no
     * sequence, and no clock in stored code. A standby of home then gives the same answer.
     */
    public boolean needsOnlyRows(Uses query) {
        List<RelationCode> tables = under(query, false).stream()
                .map(Named::relation)
                .filter(relation -> relation.query == null)
                .toList();
        Stream<Reach> ofTexts = withViews(query).stream()
                .flatMap(uses -> Stream.concat(
                        Stream.of(uses.reach()),
                        functions(uses)
                                .map(name -> builtIns.containsKey(name)
                                        ? builtIns.get(name).reach().plus(ofRoutine(name))
                                        : ofRoutine(name))));
        return !tables.isEmpty()
                && tables.stream()
                        .noneMatch(table -> table.row.sequence()
                                || table.row.placement() == Placement.SHARDED
                                || table.read.reach.leavesNode())
                && ofTexts.noneMatch(Reach::leavesNode)
                && firstWith(Trait.CLOCK, query).isEmpty();
    }

    /** Nothing for a name that no user's function has. */
    public Reach ofRoutine(String name) {
        Code code = routines.get(name);
        return code == null ? Reach.NOTHING : code.reach;
    }

    /** What a view's query or a table's policies touch. */
    public Reach ofRead(long relation) {
        return relation(relation).read.reach;
    }

    /** The conditions of all of a table's policies, joined by AND. Null if row-level security is off. */
    public @Nullable String policiesOf(long table) {
        return relation(table).row.policies();
    }

    public Reach ofWrite(long relation) {
        return relation(relation).write.reach;
    }

    public boolean triggersHave(Trait trait, RelationRow relation) {
        return relation.triggerFunctions().stream()
                .anyMatch(name -> ofRoutine(name).has(trait));
    }

    /** Whether the view, or one under it, has a sharded table in a FROM clause. */
    public boolean readsShardedTable(RelationRow view) {
        return tablesUnder(view)
                .anyMatch(named -> named.access != Access.TYPE && named.relation.row.placement() == Placement.SHARDED);
    }

    public boolean dependsOnLocalTable(RelationRow view) {
        return tablesUnder(view).anyMatch(named -> named.relation.row.placement() == Placement.LOCAL);
    }

    private Stream<Named> tablesUnder(RelationRow view) {
        return under(Objects.requireNonNull(relation(view.oid()).query), true).stream()
                .filter(named -> named.relation.query == null);
    }

    /** The relations that a text names, and those that the views among them name. Each view comes once. */
    private List<Named> under(Uses text, boolean printed) {
        List<Named> found = new ArrayList<>();
        Set<Long> seenViews = new HashSet<>();
        for (Deque<Named> pending = new ArrayDeque<>(named(text, printed)); !pending.isEmpty(); ) {
            Named next = pending.pop();
            Uses query = next.relation.query;
            if (query == null) {
                found.add(next);
            } else if (seenViews.add(next.relation.row.oid())) {
                found.add(next);
                pending.addAll(named(query, true));
            }
        }
        return found;
    }

    private void link(RoutineRow row, Function<String, Uses> scanner) {
        Code code = Objects.requireNonNull(routines.get(row.name()));
        Uses uses = scanner.apply(row.sql());
        link(code, uses, false);
        if (row.actsAsReplica() || uses.setsReplicationRole()) {
            code.absorb(Reach.of(Trait.SETS_REPLICATION_ROLE));
        }
        code.absorb(
                switch (row.code().language()) {
                    case "sql", "plpgsql" -> Reach.NOTHING;
                    case "c" -> BuiltIns.reach(row.name());
                    case "internal" -> BuiltIns.reach(row.code().text().replaceFirst("_oid$", ""));
                    // Other languages can run SQL only from strings.
                    default -> row.immutable() ? Reach.NOTHING : Reach.of(Trait.DYNAMIC);
                });
    }

    private void link(ConstraintRows.Table table, List<ForeignKey> foreignKeys, Function<String, Uses> scanner) {
        RelationCode own = relation(table.row().oid());
        if (own.query != null) {
            link(own.read, own.query, true);
            named(own.query, true).forEach(base -> base.relation.write.users.add(own.write));
        } else if (own.row.policies() != null) {
            link(own.read, scanner.apply(own.row.policies()), true);
        }
        table.columns().stream()
                .map(Column::defaultSql)
                .filter(Objects::nonNull)
                .forEach(sql -> link(own.write, scanner.apply(sql), true));
        if (own.row.rulesAndChecks() != null) {
            link(own.triggers, scanner.apply(own.row.rulesAndChecks()), true);
        }
        own.row.triggerFunctions().stream()
                .map(routines::get)
                .filter(Objects::nonNull)
                .forEach(function -> function.users.add(own.triggers));
        foreignKeys.stream()
                .filter(ForeignKey::cascades)
                .forEach(key -> own.triggers.users.add(relation(key.parent()).triggers));
        own.triggers.users.add(own.write);
        own.read.users.add(own.write);
    }

    private void link(Code user, Uses uses, boolean printed) {
        linkDirectly(user, uses, printed);
        for (Uses quoted : Uses.inStrings(uses.strings())) {
            Code string = code(user.name, CodeGraph::ofStrings);
            string.users.add(user);
            linkDirectly(string, quoted, true);
        }
    }

    private void linkDirectly(Code user, Uses uses, boolean printed) {
        user.absorb(ownReach(uses, printed));
        codeUsedBy(uses, printed).distinct().forEach(used -> used.users.add(user));
    }

    private Stream<Code> codeUsedBy(Uses uses, boolean printed) {
        return Stream.concat(
                functions(uses).map(routines::get).filter(Objects::nonNull),
                named(uses, printed).stream().flatMap(named -> switch (named.access) {
                    case READ -> Stream.of(named.relation.read);
                    case WRITE -> Stream.of(named.relation.read, named.relation.write);
                    case TYPE -> Stream.empty();
                }));
    }

    /** What a text touches without running any other stored code. */
    private Reach ownReach(Uses uses, boolean printed) {
        // Policies often test membership by name, and nodes have the same roles. An OID could only come from a
        // catalog, which needs home by itself.
        Reach reach = functions(uses)
                .filter(name -> !name.equals("pg_has_role"))
                .map(builtIns::get)
                .filter(Objects::nonNull)
                .map(Routine::reach)
                .reduce(uses.reach(), Reach::plus);
        for (Named named : named(uses, printed)) {
            RelationRow row = named.relation.row;
            if (row.placement() == Placement.SHARDED) {
                reach = named.access == Access.TYPE ? reach : reach.plus(new Reach(Set.of(row.name()), Set.of()));
            } else if (named.access == Access.WRITE || (row.placement() == Placement.LOCAL && !row.isView())) {
                reach = reach.plus(Reach.of(Trait.HOME));
            } else if (named.access == Access.READ && !row.isView()) {
                reach = reach.plus(Reach.of(Trait.COPIES));
            }
        }
        return reach;
    }

    private Stream<String> functions(Uses uses) {
        return Stream.concat(
                uses.calls().stream().map(Uses.Call::function),
                uses.implicitCalls().stream().filter(calledImplicitly::contains));
    }

    /** In text that the server has {@code printed} every relation has its schema, so a name without one is no relation. */
    private List<Named> named(Uses uses, boolean printed) {
        List<Named> found = new ArrayList<>();
        for (Uses.Name name : uses.relations()) {
            for (RelationCode relation : relationsByName.getOrDefault(name.name(), List.of())) {
                if (name.schema() == null ? !printed : name.schema().equals(relation.row.schema())) {
                    found.add(new Named(relation, name.access()));
                }
            }
        }
        return found;
    }

    /** Hands each reach on to the code that uses it, until none grows. */
    private void spread() {
        for (Deque<Code> grown = new ArrayDeque<>(all); !grown.isEmpty(); ) {
            Code used = grown.pop();
            present.addAll(used.reach.traits());
            for (Code user : used.users) {
                if (!used.reach.isNothing() && user.absorb(used.reach)) {
                    grown.push(user);
                }
            }
        }
    }

    private Code code(String name, UnaryOperator<Reach> heeded) {
        Code code = new Code(name, heeded);
        all.add(code);
        return code;
    }

    private RelationCode relation(long oid) {
        return Objects.requireNonNull(relations.get(oid));
    }
}
