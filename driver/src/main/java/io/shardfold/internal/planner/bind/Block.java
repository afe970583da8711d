package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One level of a statement with its names resolved: a SELECT, VALUES, a set operation or a write. The binder fills it
 * in, and nothing changes it afterwards.
 */
public final class Block {
    /** How its parent uses it. */
    public enum Role {
        TOP,
        DERIVED,
        VIEW,
        CTE,
        SUBQUERY,
        BRANCH,
        INSERT_SOURCE,
        WRITING_CTE,
        UNUSED_CTE
    }

    private final Tree tree;
    private final Role role;
    private final @Nullable Block parent;

    final List<Block> children = new ArrayList<>();
    final List<Block> branches = new ArrayList<>();
    final List<Range> ranges = new ArrayList<>();
    final List<Input.Join> joins = new ArrayList<>();
    final List<Condition> where = new ArrayList<>();
    final List<Output> outputs = new ArrayList<>();
    final List<Key> groupKeys = new ArrayList<>();
    final List<Key> keysOfEverySet = new ArrayList<>();
    final List<Key> groupingSetKeys = new ArrayList<>();
    final List<Key> sortKeys = new ArrayList<>();
    final List<Key> distinctKeys = new ArrayList<>();
    final List<Expr.Call> aggregates = new ArrayList<>();
    final List<Expr.Call> windowCalls = new ArrayList<>();
    final List<Call> calls = new ArrayList<>();
    final List<Use> uses = new ArrayList<>();
    final List<Cte> ctes = new ArrayList<>();
    final Set<String> assigned = new HashSet<>();

    final IdentityHashMap<Expr, Var> resolved = new IdentityHashMap<>();
    final IdentityHashMap<Expr.Subquery, Block> subqueries = new IdentityHashMap<>();

    @Nullable
    Input input;

    @Nullable
    Range seenAs;

    @Nullable
    Range target;

    @Nullable
    Cte cte;

    Expr.@Nullable Subquery subquery;
    boolean open;
    boolean correlated;
    boolean recursive;
    boolean uncertain;
    boolean groupingSets;

    /** A use of a function, directly or through an operator or a cast. */
    public record Call(Expr expr, Routine routine) {
        public Span span() {
            return expr.span();
        }

        /** What a message calls it. */
        public String title() {
            if (expr instanceof Expr.Cast cast) {
                return "the cast to " + cast.type();
            }
            if (expr instanceof Expr.Name column && routine.equals(ExprBinder.OID_LOOKUP)) {
                return "column " + String.join(".", column.parts());
            }
            if (expr instanceof Expr.Operation operation
                    && !operation.operator().startsWith(".")) {
                return "operator " + routine.name();
            }
            return "function " + (expr instanceof Expr.Call call ? call.function() : routine.name());
        }

        public boolean isVolatile() {
            return routine.isVolatile();
        }

        /** Dynamic SQL may name anything. On home a sharded table fails loudly, and on a node it would be seen in part. */
        public boolean needsHome() {
            return routine.reach().home() || routine.reach().dynamic();
        }
    }

    /**
     * A place where a block's column or whole row is named.
     *
     * @param expr an {@link Expr.Name}, or an {@link Expr.Star} other than a plain item of the block's own select list
     * @param var the column; null for a whole row
     */
    public record Use(Expr expr, @Nullable Var var) {
        public Span span() {
            return expr.span();
        }
    }

    /**
     * A key of GROUP BY, ORDER BY or DISTINCT ON.
     *
     * @param written the key as the text has it
     * @param output the index of the output that it names or numbers, or -1
     * @param expr what it computes; null if a star or a set operation gave that output
     * @param var the column that it is, if it is one
     */
    public record Key(
            Expr written,
            int output,
            @Nullable Expr expr,
            @Nullable Var var) {
        /** The columns among these keys. */
        public static List<Var> columns(List<Key> keys) {
            return keys.stream().map(Key::var).filter(Objects::nonNull).toList();
        }
    }

    Block(Tree tree, Role role, @Nullable Block parent) {
        this.tree = tree;
        this.role = role;
        this.parent = parent;
        if (parent != null) {
            parent.children.add(this);
        }
    }

    public Tree tree() {
        return tree;
    }

    public Role role() {
        return role;
    }

    public @Nullable Block parent() {
        return parent;
    }

    public Query.@Nullable Select select() {
        return tree instanceof Query query && query.body() instanceof Query.Select select ? select : null;
    }

    public Query.@Nullable SetOperation setOperation() {
        return tree instanceof Query query && query.body() instanceof Query.SetOperation operation ? operation : null;
    }

    public Query.@Nullable Limit limit() {
        return tree instanceof Query query ? query.limit() : null;
    }

    public List<Query.Lock> locks() {
        return tree instanceof Query query ? query.locks() : List.of();
    }

    public Query.@Nullable Distinct distinct() {
        Query.Select select = select();
        return select == null ? null : select.distinct();
    }

    public List<Block> children() {
        return children;
    }

    /** This block and all within it, parents first. */
    public List<Block> all() {
        List<Block> all = new ArrayList<>(List.of(this));
        for (int i = 0; i < all.size(); i++) {
            all.addAll(all.get(i).children);
        }
        return all;
    }

    /** The ranges of this block and of all within it. */
    public List<Range> allRanges() {
        return all().stream().flatMap(block -> block.ranges.stream()).toList();
    }

    /** The same without those of the WITH entries that nothing names. */
    public List<Range> usedRanges() {
        return allRanges().stream().filter(range -> range.block().isUsed()).toList();
    }

    /** Whether it is outside all WITH entries that nothing names. */
    public boolean isUsed() {
        return role != Role.UNUSED_CTE && (parent == null || parent.isUsed());
    }

    /** The sharded tables that it and the blocks within it read or write. */
    public List<Range> shardedTables() {
        return usedRanges().stream().filter(Range::isSharded).toList();
    }

    /** The blocks from the top down to this one. */
    public List<Block> path() {
        List<Block> path = new ArrayList<>();
        for (Block block = this; block != null; block = block.parent) {
            path.add(block);
        }
        Collections.reverse(path);
        return path;
    }

    /** Whether its text is a view's and not the statement's. */
    public boolean isInView() {
        return role == Role.VIEW || (parent != null && parent.isInView());
    }

    /** The target of the write in whose RETURNING clause it stands, where names mean the new row. */
    public @Nullable Range returnedTarget() {
        if (parent == null) {
            return null;
        }
        Write.Returning returning = parent.tree instanceof Write write ? write.returning() : null;
        return returning != null && returning.span().contains(tree.span()) ? parent.target : parent.returnedTarget();
    }

    /** The two sides of a set operation, the query in parentheses that it extends, or the source of an INSERT. */
    public List<Block> branches() {
        return branches;
    }

    public List<Range> ranges() {
        return ranges;
    }

    /** Its FROM clause as one tree. For a write, the target is in it. */
    public @Nullable Input input() {
        return input;
    }

    public List<Input.Join> joins() {
        return joins;
    }

    /** The columns that an equality of ON or USING compares. */
    public List<Var> joinedColumns() {
        return joins.stream()
                .flatMap(join -> Condition.bothWays(join.conditions()).stream())
                .map(Condition.Equality::left)
                .toList();
    }

    /** Whether the alias of a join hides the labels of some of its ranges. */
    public boolean hasAliasedJoin() {
        return joins.stream().map(Input.Join::syntax).anyMatch(join -> join != null && join.alias() != null);
    }

    public List<Condition> where() {
        return where;
    }

    /** Its columns; if it is {@link #isOpen open}, only the first of them. */
    public List<Output> outputs() {
        return outputs;
    }

    public boolean isOpen() {
        return open;
    }

    /** The keys outside ROLLUP, CUBE and GROUPING SETS. */
    public List<Key> groupKeys() {
        return groupKeys;
    }

    /** Those, and the columns that each set of a GROUPING SETS has. */
    public List<Key> keysOfEverySet() {
        return keysOfEverySet;
    }

    /** The keys inside ROLLUP, CUBE and GROUPING SETS. */
    public List<Key> groupingSetKeys() {
        return groupingSetKeys;
    }

    public List<Key> allGroupKeys() {
        return FromBinder.concat(groupKeys, groupingSetKeys);
    }

    public boolean hasGroupingSets() {
        return groupingSets;
    }

    public List<Key> sortKeys() {
        return sortKeys;
    }

    /** The keys of DISTINCT ON. */
    public List<Key> distinctKeys() {
        return distinctKeys;
    }

    /** The plain columns among those that DISTINCT or DISTINCT ON compares. */
    public List<Var> distinctColumns() {
        return distinctKeys.isEmpty() ? Output.columns(outputs) : Key.columns(distinctKeys);
    }

    /** The names of the target's columns that a SET clause assigns. */
    public Set<String> assignedColumns() {
        return assigned;
    }

    /** The aggregates over this block's rows. Some may stand in its subqueries. */
    public List<Expr.Call> aggregates() {
        return aggregates;
    }

    public boolean isAggregated() {
        Query.Select select = select();
        return !aggregates.isEmpty() || (select != null && (select.groupBy() != null || select.having() != null));
    }

    /** Whether each row that passes WHERE is dealt with by itself: there is no grouping and no window. */
    public boolean goesRowByRow() {
        return !isAggregated() && windowCalls.isEmpty();
    }

    /** Its calls of GROUPING, and those of the blocks within it. */
    public List<Expr.Call> groupingCalls() {
        return Walk.all(tree, Expr.Call.class).stream()
                .filter(call -> call.function().equals("grouping"))
                .toList();
    }

    public List<Expr.Call> windowCalls() {
        return windowCalls;
    }

    /** The columns in PARTITION BY, for each window call. */
    public List<Set<Var>> partitions() {
        Query.Select select = select();
        Map<String, Query.Window> named = select == null ? Map.of() : select.windows();
        List<Set<Var>> partitions = new ArrayList<>();
        for (Expr.Call call : windowCalls) {
            Set<Var> columns = new HashSet<>();
            Query.Window window = call.over();
            for (int depth = 0; window != null && depth <= named.size(); depth++) {
                columns.addAll(vars(window.partitionBy()));
                window = window.base() == null ? null : named.get(window.base());
            }
            partitions.add(columns);
        }
        return partitions;
    }

    /** The functions that its own text calls. */
    public List<Call> calls() {
        return calls;
    }

    /** The calls in a part of its own text. */
    public Stream<Call> callsIn(Span span) {
        return calls.stream().filter(call -> span.contains(call.span()));
    }

    /** The calls of this block and of all within it. */
    public Stream<Call> allCalls() {
        return all().stream().flatMap(block -> block.calls.stream());
    }

    /** Whether its own text calls a volatile function. */
    public boolean callsVolatile() {
        return calls.stream().anyMatch(Call::isVolatile);
    }

    /** Whether this part of its text is one of its aggregates, or inside one. */
    public boolean isInAggregate(Span span) {
        return aggregates.stream().anyMatch(call -> call.span().contains(span));
    }

    /** The stage that is all of its FROM clause, if there is one. */
    public @Nullable Range stage() {
        return input instanceof Range range && !range.stageParameters.isEmpty() ? range : null;
    }

    /** The column of that stage to which an item of the select list gives back its type and collation. */
    public @Nullable Var stagedColumnIn(Expr item) {
        return stage() == null
                ? null
                : uses.stream()
                        .filter(use -> item.span().contains(use.span()))
                        .findFirst()
                        .map(Use::var)
                        .orElse(null);
    }

    /** Whether its select list calls a function that returns a set. */
    public boolean multipliesRows() {
        return calls.stream().anyMatch(call -> call.routine.returnsSet() && !isInInput(call.expr.span()));
    }

    /** Whether this part of its text is in FROM or WHERE. */
    public boolean isInInput(Span span) {
        Query.Select select = select();
        return select != null
                && (select.from().stream().anyMatch(from -> from.span().contains(span))
                        || (select.where() != null && select.where().span().contains(span)));
    }

    /** Where its columns are named, in its own text and in its subqueries. */
    public List<Use> uses() {
        return uses;
    }

    /** Whether some name may or may not be one of its columns, because an open range stands in between. */
    public boolean isUncertain() {
        return uncertain;
    }

    /** Whether all its outputs are known and can be written out, and every name that means one of its columns is known. */
    public boolean knowsAllColumns() {
        return !open
                && !uncertain
                && outputs.stream().allMatch(output -> output.expr() != null || output.sql() != null);
    }

    /** The column that an expression in its text is, looking through casts that keep the value. */
    public @Nullable Var var(Expr expr) {
        if (expr instanceof Expr.Cast cast) {
            Var inner = var(cast.operand());
            return inner != null && inner.kind() != null && inner.kind() == KeyTypes.of(cast.type()) ? inner : null;
        }
        return resolved.get(expr);
    }

    /** The columns among these expressions. */
    public List<Var> vars(List<Expr> exprs) {
        return exprs.stream().map(this::var).filter(Objects::nonNull).toList();
    }

    /** Whether its own text has this call, and the function is PostgreSQL's own. */
    public boolean callsBuiltIn(Expr.Call call) {
        return calls.stream().anyMatch(own -> own.span().equals(call.span()) && own.routine.builtIn());
    }

    /** The block of a subquery in its own text. */
    public Block blockOf(Expr.Subquery expr) {
        return Objects.requireNonNull(subqueries.get(expr));
    }

    /** The expression that it is the query of. */
    public Expr.@Nullable Subquery subquery() {
        return subquery;
    }

    /** Whether it is a plain SELECT under EXISTS, whose select list PostgreSQL does not even evaluate. */
    public boolean ignoresItsOutputs() {
        return subquery != null
                && subquery.kind() == Expr.Subquery.Kind.EXISTS
                && select() != null
                && goesRowByRow()
                && !multipliesRows()
                && distinct() == null
                && sortKeys.isEmpty();
    }

    /** The range that it is the body of. */
    public @Nullable Range seenAs() {
        return seenAs;
    }

    /** The relation that it writes. */
    public @Nullable Range target() {
        return target;
    }

    /** The WITH entry that it is an instance of. */
    public @Nullable Cte cte() {
        return cte;
    }

    /** The entries of its own WITH clause. */
    public List<Cte> ctes() {
        return ctes;
    }

    /** Whether it needs a row of a block around it, so that it cannot run alone. */
    public boolean isCorrelated() {
        return correlated;
    }

    /** Whether it is a WITH entry that names itself. */
    public boolean isRecursive() {
        return recursive;
    }

    /** Marks this block, and those around it, as depending on an ancestor. */
    void dependOn(Block ancestor) {
        for (Block block = this; block != null && !block.equals(ancestor); block = block.parent) {
            block.correlated = true;
        }
    }
}
