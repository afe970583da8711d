package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table, view, subquery or function in a FROM clause, or the target of a write. */
public final class Range implements Input {
    public enum Kind {
        /** A table of the map, or a relation that the map does not know, which can only be on home. */
        TABLE,
        /** A subquery, a WITH entry or a view, whose query is the {@link #body}. */
        QUERY,
        FUNCTION,
        /** A WITH entry named in its own query, or one that writes. */
        WORK_TABLE
    }

    /** The label under which the planner's SQL reads the rows of a stage. */
    public static final String STAGE = "shardfold_stage";

    private final Block block;
    private final Kind kind;
    private final From syntax;
    private final String label;
    private final @Nullable Relation relation;
    private final List<Var> vars = new ArrayList<>();
    private final Set<String> usedNames = new LinkedHashSet<>();
    final List<Expr> mentions = new ArrayList<>();
    final List<Integer> stageParameters = new ArrayList<>();

    @Nullable
    Block body;

    @Nullable
    Cte cte;

    @Nullable
    Var shareKey;

    boolean open;
    boolean selected;
    boolean starred;
    boolean wholeRow;

    Range(Block block, Kind kind, From syntax, String label, @Nullable Relation relation) {
        this.block = block;
        this.kind = kind;
        this.syntax = syntax;
        this.label = label;
        this.relation = relation;
    }

    Var add(String name, @Nullable KeyKind keyKind, @Nullable Column column) {
        Var var = new Var(block, this, name, keyKind, column);
        vars.add(var);
        return var;
    }

    void use(String name) {
        usedNames.add(name);
    }

    @Override
    public List<Range> ranges() {
        return List.of(this);
    }

    public Block block() {
        return block;
    }

    public Kind kind() {
        return kind;
    }

    public From syntax() {
        return syntax;
    }

    public String label() {
        return label;
    }

    /** The table or view, if the map has it. */
    public @Nullable Relation relation() {
        return relation;
    }

    /** The table or view, for a caller that knows that the map has it. */
    public Relation knownRelation() {
        return Objects.requireNonNull(relation);
    }

    /** The name of its table or view, or else its label. */
    public String title() {
        return relation == null ? label : relation.name();
    }

    public @Nullable Block body() {
        return body;
    }

    /** The WITH entry that it names. */
    public @Nullable Cte cte() {
        return cte;
    }

    /** Its columns in order; if it is {@link #isOpen open}, only the first of them. */
    public List<Var> vars() {
        return vars;
    }

    /** Whether it may have columns that the binder does not know. */
    public boolean isOpen() {
        return open;
    }

    /** The names that may refer to its columns, system columns included. */
    public Set<String> usedNames() {
        return usedNames;
    }

    /** The names and stars that reach it by its label: {@code t.c}, {@code s.t.c}, {@code t.*} and {@code t}. */
    public List<Expr> mentions() {
        return mentions;
    }

    /** Whether a star or NATURAL uses its columns without naming them. */
    public boolean isStarred() {
        return starred || selected;
    }

    /** Whether that is only a star in a select list. */
    public boolean isOnlySelected() {
        return selected && !starred;
    }

    public boolean isUsedAsRow() {
        return wholeRow;
    }

    /** If it reads a stage, then for each column the parameter that holds its values as an array. */
    public List<Integer> stageParameters() {
        return stageParameters;
    }

    /** Whether the statement uses nothing of it but its declared columns. */
    public boolean usesPlainColumns() {
        return !open && !wholeRow && vars.stream().map(Var::name).toList().containsAll(usedNames);
    }

    /** Whether it is a table that is read without TABLESAMPLE. */
    public boolean isWholeTable() {
        return kind == Kind.TABLE && ((From.Table) syntax).sample() == null;
    }

    /** For a table. A policy, a sample or ONLY could hide the row that a foreign key promises. */
    public boolean showsEveryRow() {
        return knownRelation().policies() == null
                && syntax instanceof From.Table table
                && table.sample() == null
                && !table.only();
    }

    /** Whether its table declares some of these columns unique. It may not be trusted to be. */
    public boolean hasUniqueKeyAmong(List<String> columns) {
        return relation != null
                && relation.uniqueKeys().stream()
                        .anyMatch(key -> !key.columns().isEmpty()
                                && varsOf(key.columns()).stream().map(Var::name).allMatch(columns::contains));
    }

    /** The SQL for one of its columns. */
    public String column(String name) {
        return Quote.name(label, name);
    }

    public boolean isView() {
        return relation != null && relation.view() != null;
    }

    /** Whether it is a temporary view whose query needs the nodes, which do not have the view. */
    public boolean isTemporaryView() {
        return body != null && relation != null && relation.isTemporary();
    }

    /** Whether it reads a stage that is divided among the nodes, which {@link ShareLabel} explains. */
    public boolean isShare() {
        return shareKey != null;
    }

    /** The shard key, if this is a sharded table or a share. */
    public @Nullable Var key() {
        Relation.Key key = relation == null || kind != Kind.TABLE ? null : relation.key();
        return key == null ? shareKey : vars.get(key.position());
    }

    /** The SQL for the shard key of a sharded table. */
    public String keySql() {
        return column(Objects.requireNonNull(key()).name());
    }

    public boolean isSharded() {
        return key() != null;
    }

    /** Whether this is a table that only home has, or a reference table that is locked: all lockers must meet on one copy. */
    public boolean isLocal() {
        return kind == Kind.TABLE
                && (relation == null
                        || relation.placement() == Relation.Placement.LOCAL
                        || (relation.placement() == Relation.Placement.REFERENCE && !locks().isEmpty()));
    }

    /** The locking clauses that reach it: those of its block, and those of the views and subqueries in FROM around it. */
    public List<Query.Lock> locks() {
        Range around = block.seenAs();
        return Stream.concat(
                        block.locks().stream()
                                .filter(lock -> lock.of().isEmpty() || lock.of().contains(label)),
                        around == null || around.cte != null ? Stream.empty() : around.locks().stream())
                .filter(lock -> kind != Kind.FUNCTION)
                .toList();
    }

    /** The variables of these columns of the relation, whatever an alias calls them. */
    public List<Var> varsOf(List<String> columns) {
        List<String> names = knownRelation().columnNames();
        return columns.stream().map(column -> vars.get(names.indexOf(column))).toList();
    }

    /** Whether an outer join within this input can fill this range with NULLs. */
    public boolean isPaddedIn(@Nullable Input input) {
        return input instanceof Input.Join join
                && (join.padded().contains(this) || isPaddedIn(join.left()) || isPaddedIn(join.right()));
    }

    @Override
    public String toString() {
        return label;
    }
}
