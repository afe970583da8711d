package io.shardfold.internal.planner;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.RoutineBody.Argument;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.dml.InsertPushdown;
import io.shardfold.internal.planner.dml.WritePushdown;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.plpgsql.Program;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Proves that code keeps to the node of one key: an argument of a routine, or the shard key of a trigger's row. It does if it never sets that argument, if the
 * argument bounds each sharded table of each statement as a parameter would in a routed one, and if it hands the argument
 * to each routine that it calls for sharded rows, of which the same must hold.
 */
public final class KeyedRoutines {
    /** What a proof assumes while it is under way, which ends recursion. */
    private record Assumption(RoutineBody body, @Nullable Argument key) {}

    /** A step of the proof failed. The message goes on from "it". */
    private static final class Unproven extends Exception {
        private static final long serialVersionUID = 1;

        Unproven(String reason) {
            super(reason, null, false, false);
        }
    }

    private final ShardMap map;
    private final NameScope anySchema;
    private final boolean readsOnly;

    /** Whether a write to a table may fire a trigger that only the driver can. */
    private final Predicate<Relation> needsDriver;

    private final Set<Assumption> assumed = new HashSet<>();

    private KeyedRoutines(ShardMap map, boolean readsOnly, Predicate<Relation> needsDriver) {
        this.needsDriver = needsDriver;
        this.map = map;
        this.anySchema = new NameScope(
                map.relations().stream().map(Relation::schema).distinct().toList(), "", Set.of());
        this.readsOnly = readsOnly;
    }

    /** Why a call cannot run on the node of this argument, in words that go on from "it". */
    static Optional<String> obstacle(
            ShardMap map, Routine routine, int position, KeyKind kind, Predicate<Relation> needsDriver) {
        return obstacle(
                routine.reach(), () -> new KeyedRoutines(map, false, needsDriver).proveAll(routine, position, kind));
    }

    /** The same for code that sees a row as NEW and OLD, on that row's node. {@code key} is null if the row has none. */
    static Optional<String> obstacle(
            ShardMap map,
            Reach reach,
            @Nullable Program code,
            Relation table,
            Relation.@Nullable Key key,
            Predicate<Relation> needsDriver) {
        return obstacle(reach, () -> {
            if (code != null) {
                new KeyedRoutines(map, false, needsDriver).proveForRow(code, table, key);
            }
        });
    }

    private interface Proof {
        void prove() throws Unproven, SQLException;
    }

    private static Optional<String> obstacle(Reach reach, Proof proof) {
        try {
            require(!reach.dynamic(), "runs dynamic SQL or DDL");
            require(
                    !reach.home(),
                    "needs home, for a local table, a sequence, a write to a reference table or the session's state");
            require(!reach.has(Reach.Trait.TRIGGER_DEPTH), "calls pg_trigger_depth");
            proof.prove();
            return Optional.empty();
        } catch (Unproven e) {
            return Optional.of(String.valueOf(e.getMessage()));
        } catch (SQLException e) {
            return Optional.of("has a statement that Shardfold cannot follow");
        }
    }

    private void proveForRow(Program code, Relation table, Relation.@Nullable Key key) throws Unproven, SQLException {
        Set<String> keyNames = key == null ? Set.of() : Set.of("new." + key.column(), "old." + key.column());
        require(
                Stream.concat(Stream.of("new", "old"), keyNames.stream()).noneMatch(name -> sets(code, name)),
                "may change the row's shard key");
        require(!code.endsTransactions(), "ends the transaction");
        Argument argument = key == null ? null : new Argument("", 1, 0, false, key.kind());
        for (String text : code.statements()) {
            Source sql = Source.canonical(text);
            if (mayUseTables(sql)) {
                new StatementProof(withKeyOfRow(sql, table, keyNames), argument, code.handlesErrors()).prove();
            }
        }
    }

    /** Both rows are on this node, so the key of either is the parameter. */
    private static Source withKeyOfRow(Source sql, Relation table, Set<String> keyNames) throws SQLException {
        Predicate<Expr> isKey =
                expr -> expr instanceof Expr.Name name && keyNames.contains(String.join(".", name.parts()));
        Splice text = new Splice(sql.canonical());
        for (Expr expr : Walk.all(sql.tree(), Expr.class)) {
            if (isKey.test(expr)
                    || (expr instanceof Expr.Call call
                            && call.function().equals("coalesce")
                            && call.arguments().stream().allMatch(isKey))) {
                text.replace(expr.span(), " $1 ");
            } else if (expr instanceof Expr.Star row
                    && Set.of(List.of("new"), List.of("old")).contains(row.qualifier())) {
                text.replace(
                        expr.span(),
                        SqlText.list(
                                table.columnNames(), column -> keyNames.contains("new." + column) ? "$1" : "NULL"));
            }
        }
        return Source.canonical(text.text());
    }

    private boolean sets(Program code, String variable) {
        return code.assigned().stream().anyMatch(name -> name.equals(variable) || name.endsWith("." + variable))
                || (code.passed().contains(variable.substring(variable.lastIndexOf('.') + 1))
                        && code.statements().stream()
                                .flatMap(sql -> map.calledBy(Uses.of(sql)))
                                .anyMatch(KeyedRoutines::hasOutputs));
    }

    /**
     * Whether all the sharded rows that a body reads have this argument as their key, or with null that it reads none.
     * It may insert any rows, since a node rejects those of others.
     */
    public static boolean readsOnlyKey(ShardMap map, Routine routine, RoutineBody body, @Nullable Argument key) {
        try {
            require(!routine.reach().dynamic(), "runs dynamic SQL or DDL");
            new KeyedRoutines(map, true, table -> false).prove(routine, body, key);
            return true;
        } catch (Unproven e) {
            return false;
        }
    }

    /** A call could mean any routine of the name. */
    private void proveAll(Routine routine, int position, @Nullable KeyKind kind) throws Unproven {
        for (RoutineBody body : routine.bodies()) {
            Optional<Argument> argument = body.arguments().stream()
                    .filter(key -> key.position() == position && key.number() > 0)
                    .filter(key -> kind != null && key.kind() == kind)
                    .findFirst();
            prove(routine, body, argument.orElse(null));
        }
    }

    private void prove(Routine routine, RoutineBody body, @Nullable Argument key) throws Unproven {
        // Other languages can run SQL only from strings, which their reach tells.
        if (!Program.canParse(body.language()) || !assumed.add(new Assumption(body, key))) {
            return;
        }
        try {
            require(!usesShardedRows(Source.canonical(body.defaults())), "uses a sharded table for a default");
            Program scan = Program.parse(body.language(), body.text());
            require(readsOnly || !scan.endsTransactions(), "ends the transaction");
            require(
                    key == null
                            || !(sets(scan, "$" + key.number()) || (!key.name().isEmpty() && sets(scan, key.name()))),
                    "may change its key argument");
            // The routine's name qualifies its arguments, unless a variable has that name.
            String qualifier = sets(scan, routine.name()) ? "" : routine.name();
            for (String text : scan.statements()) {
                Source sql = Source.canonical(text);
                if (readsOnly ? usesShardedRows(sql) : mayUseTables(sql)) {
                    Source keyed = key == null
                            ? sql
                            : withKeyAsParameter(sql, qualifier, scan.conflict() != Program.Conflict.USE_COLUMN, key);
                    new StatementProof(keyed, key, scan.handlesErrors()).prove();
                }
            }
        } catch (SQLException e) {
            throw new Unproven("has a statement that Shardfold cannot follow, in " + routine.name());
        }
    }

    private static boolean hasOutputs(Routine routine) {
        return routine.bodies().stream()
                .anyMatch(body -> body.arguments().stream().anyMatch(Argument::output));
    }

    /** It errs towards yes. Any relation counts, since a view or a policy may lead to a sharded table. */
    private boolean usesShardedRows(Source sql) {
        return sql.tokens().stream()
                .filter(token -> token.isName() || token.kind() == Token.Kind.OPERATOR)
                .anyMatch(token -> !map.named(token.value()).isEmpty()
                        || map.routine(token.value())
                                .filter(routine -> !routine.reach().sharded().isEmpty())
                                .isPresent());
    }

    /** A table that the map lacks may be a temporary one. */
    private boolean mayUseTables(Source sql) {
        return usesShardedRows(sql)
                || sql.kind() != Source.Kind.QUERY
                || sql.tokens().stream().anyMatch(token -> token.is("from"));
    }

    /** In SQL a column hides an argument of its name. PL/pgSQL fails there, so a doubtful name is the argument. */
    private Source withKeyAsParameter(Source sql, String qualifier, boolean procedural, Argument key)
            throws SQLException {
        List<Block> blocks = Binder.bind(sql.tree(), map, anySchema).all();

        Splice text = new Splice(sql.canonical());
        for (Expr.Name name : Walk.all(sql.tree(), Expr.Name.class)) {
            boolean spelled =
                    name.parts().equals(List.of(key.name())) || name.parts().equals(List.of(qualifier, key.name()));
            if (spelled && blocks.stream().noneMatch(block -> takesAsColumn(block, name, procedural))) {
                text.replace(name.span(), " $" + key.number() + " ");
            }
        }
        return Source.canonical(text.text());
    }

    private static boolean takesAsColumn(Block block, Expr.Name name, boolean onlyIfCertain) {
        Var var = block.var(name);
        if (!onlyIfCertain) {
            return var != null || block.isUncertain();
        }
        Range range = var == null ? null : var.range();
        return range != null && range.vars().contains(var);
    }

    private static void require(boolean holds, String otherwise) throws Unproven {
        if (!holds) {
            throw new Unproven(otherwise);
        }
    }

    /** One statement of a body, in which the key is a parameter. */
    private final class StatementProof {
        private final @Nullable KeyKind kind;
        private final int parameter;
        private final boolean handlesErrors;
        private final Block top;
        private final ConstantKeys constants;

        StatementProof(Source sql, @Nullable Argument key, boolean handlesErrors) throws SQLException {
            this.kind = key == null ? null : key.kind();
            this.parameter = key == null ? 0 : key.number();
            this.handlesErrors = handlesErrors;
            this.top = Binder.bind(sql.tree(), map, anySchema);
            this.constants = new ConstantKeys(sql, map, top, new KeyFlow(top, true));
        }

        void prove() throws Unproven {
            for (Block block : top.all()) {
                for (Range range : block.ranges()) {
                    proveRange(range);
                }
                for (Block.Call call : block.calls()) {
                    if (!call.routine().reach().sharded().isEmpty()) {
                        proveCall(call, block);
                    }
                }
                Range target = block.target();
                if (block.tree() instanceof Write write && target != null && !readsOnly) {
                    proveWrite(write, target);
                }
            }
        }

        private void proveRange(Range range) throws Unproven {
            Relation relation = range.relation();
            require(
                    !range.isLocal() || (readsOnly && relation != null && relation.view() == null),
                    "uses %s, which only home has".formatted(range.title()));
            if (relation == null) {
                return;
            }
            // The search path is known only when the routine runs.
            require(
                    !(range.syntax() instanceof From.Table table && table.name().size() == 1)
                            || map.named(relation.name()).stream().allMatch(other -> alike(relation, other)),
                    "names %s without a schema, and several schemas have one".formatted(relation.name()));
            require(
                    RowPolicies.readOwnNode(map, relation),
                    "uses %s, whose policies may read rows of other nodes".formatted(relation.name()));
            boolean inserted = range.block().tree() instanceof Write.Insert
                    && range.equals(range.block().target());
            require(
                    !range.isSharded() || inserted || isKey(constants.of(List.of(range))),
                    "may use rows of %s that have another shard key".formatted(relation.name()));
        }

        private void proveCall(Block.Call call, Block block) throws Unproven {
            List<Expr> arguments = call.expr() instanceof Expr.Call written ? written.arguments() : List.of();
            Unproven failure = null;
            // The last attempt is without a key.
            for (int position = 0; position <= arguments.size(); position++) {
                boolean keyed = position < arguments.size();
                if (!keyed || isKey(arguments.get(position), block)) {
                    Set<Assumption> before = Set.copyOf(assumed);
                    try {
                        proveAll(call.routine(), position, keyed ? kind : null);
                        return;
                    } catch (Unproven e) {
                        assumed.retainAll(before);
                        failure = failure == null ? e : failure;
                    }
                }
            }
            throw new Unproven("calls %s, which %s"
                    .formatted(
                            call.routine().name(),
                            Objects.requireNonNull(failure).getMessage()));
        }

        private void proveWrite(Write write, Range target) throws Unproven {
            Relation table = target.knownRelation();
            Relation.Key column = table.key();
            if (column == null) {
                throw new Unproven("writes %s, which is not a sharded table".formatted(table.name()));
            }
            require(!needsDriver.test(table), "writes %s, whose triggers the driver fires".formatted(table.name()));
            require(!WritePushdown.mergeInserts(write), "inserts into %s with MERGE".formatted(table.name()));
            require(
                    !target.block().assignedColumns().contains(column.column()),
                    "sets the shard key of " + table.name());
            // Keys that are unique across nodes are checked only when the call has ended.
            require(
                    table.uniqueKeys().stream().noneMatch(UniqueKey::claimed)
                            || write instanceof Write.Delete
                            || !(handlesErrors
                                    || (write instanceof Write.Insert insert && mayConflictElsewhere(insert, column))),
                    "handles conflicts in %s, which has a unique key across nodes".formatted(table.name()));
            boolean spellsDefault = !Walk.all(write, Expr.Default.class).isEmpty();
            require(
                    !(spellsDefault && InsertPushdown.omitsDefaultFromHome(map, target, List.of(), 0)),
                    "takes a default of %s from home, as from a sequence".formatted(table.name()));
            if (write instanceof Write.Insert insert) {
                proveInsert(insert, target, column);
            }
        }

        private void proveInsert(Write.Insert insert, Range target, Relation.Key column) throws Unproven {
            String otherKey = "may insert rows into %s that have another shard key".formatted(target.title());
            Query query = insert.source();
            if (query == null) {
                throw new Unproven(otherKey);
            }
            Block source = target.block().branches().get(0);
            List<List<@Nullable Expr>> rows = new ArrayList<>();
            if (query.body() instanceof Query.Values values) {
                values.rows().forEach(row -> rows.add(new ArrayList<>(row.operands())));
            } else {
                List<@Nullable Expr> row = new ArrayList<>();
                source.outputs().forEach(output -> row.add(output.expr()));
                rows.add(row);
            }
            int position = InsertPushdown.position(column, insert.columns());
            for (List<@Nullable Expr> row : rows) {
                Expr value = position >= 0 && position < row.size() ? row.get(position) : null;
                require(
                        value != null && kind == column.kind() && !source.hasGroupingSets() && isKey(value, source),
                        otherKey);
                require(
                        !InsertPushdown.omitsDefaultFromHome(map, target, insert.columns(), row.size()),
                        "takes a default of %s from home, as from a sequence".formatted(target.title()));
            }
        }

        /** A column that the key bounds may still be NULL, where an outer join pads it. */
        private boolean isKey(Expr expr, Block block) {
            Var var = block.var(expr);
            Range range = var == null ? null : var.range();
            return kind != null
                    && (var == null
                            || (range != null
                                    && range.isSharded()
                                    && !range.isPaddedIn(range.block().input())))
                    && isKey(constants.of(expr, kind, block));
        }

        private boolean isKey(Optional<Set<Route.Key>> bound) {
            return kind != null
                    && bound.equals(Optional.of(Set.of(new Route.ShardKey(kind, new Route.Bound(parameter), false))));
        }
    }

    private static boolean mayConflictElsewhere(Write.Insert insert, Relation.Key column) {
        Write.OnConflict conflict = insert.onConflict();
        return conflict != null
                && conflict.keys().stream()
                        .noneMatch(key ->
                                key instanceof Expr.Name name && name.parts().equals(List.of(column.column())));
    }

    private static boolean alike(Relation one, Relation other) {
        return one.equals(other)
                || (one.view() == null
                        && other.view() == null
                        && one.placement() == other.placement()
                        && Objects.equals(one.key(), other.key())
                        && one.columns().equals(other.columns())
                        && Objects.equals(one.policies(), other.policies())
                        && one.uniqueKeys().equals(other.uniqueKeys()));
    }
}
