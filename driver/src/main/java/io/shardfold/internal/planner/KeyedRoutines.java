package io.shardfold.internal.planner;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.RoutineBody.Argument;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.dml.InsertPushdown;
import io.shardfold.internal.planner.dml.WritePushdown;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.RoutineStatements;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Proves that a routine keeps to the node of one of its arguments. It does if it never sets that argument, if the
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
    private final Set<Assumption> assumed = new HashSet<>();

    private KeyedRoutines(ShardMap map, boolean readsOnly) {
        this.map = map;
        this.anySchema = new NameScope(
                map.relations().stream().map(Relation::schema).distinct().toList(), "", Set.of());
        this.readsOnly = readsOnly;
    }

    /** Why a function that {@code create_distributed_function} has declared cannot run on the node of its key. */
    public static Optional<Refusal> refusal(ShardMap map, NameScope scope, Routine routine) {
        try {
            require(!routine.reach().dynamic(), "runs dynamic SQL or DDL");
            require(
                    !routine.reach().home(),
                    "needs home, for a local table, a sequence, a write to a reference table or the session's state");
            require(
                    Collections.disjoint(routine.reach().sharded(), scope.temporary()),
                    "names a table that a temporary one hides");
            new KeyedRoutines(map, false).proveAll(routine, routine.keyArgument(), routine.keyKind());
            return Optional.empty();
        } catch (Unproven e) {
            return Optional.of(
                    new Refusal(
                            "distributed function %s cannot run on the node of its key alone: it %s"
                                    .formatted(routine.name(), e.getMessage()),
                            "Let it use only reference tables and rows whose shard key equals that argument, or send its statements from the application."));
        }
    }

    /**
     * Whether all the sharded rows that a body reads have this argument as their key, or with null that it reads none.
     * It may insert any rows, since a node rejects those of others.
     */
    public static boolean readsOnlyKey(ShardMap map, Routine routine, RoutineBody body, @Nullable Argument key) {
        try {
            require(!routine.reach().dynamic(), "runs dynamic SQL or DDL");
            new KeyedRoutines(map, true).prove(routine, body, key);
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
        if (!Set.of("sql", "plpgsql").contains(body.language()) || !assumed.add(new Assumption(body, key))) {
            return;
        }
        try {
            require(!usesShardedRows(Source.canonical(body.defaults())), "uses a sharded table for a default");
            RoutineStatements scan = RoutineStatements.of(body.text(), this::hasOutputs);
            require(
                    key == null
                            || !(scan.assigns("$" + key.number())
                                    || (!key.name().isEmpty() && scan.assigns(key.name()))),
                    "may change its key argument");
            // The routine's name qualifies its arguments, unless a variable has that name.
            String qualifier = scan.assigns(routine.name()) ? "" : routine.name();
            for (String text : scan.statements()) {
                Source sql = Source.canonical(text);
                if (usesShardedRows(sql)) {
                    Source keyed = key == null ? sql : withKeyAsParameter(sql, qualifier, body, key);
                    new StatementProof(keyed, key, scan.handlesErrors()).prove();
                }
            }
        } catch (SQLException e) {
            throw new Unproven("has a statement that Shardfold cannot follow, in " + routine.name());
        }
    }

    private boolean hasOutputs(String procedure) {
        return map.routine(procedure).stream()
                .flatMap(routine -> routine.bodies().stream())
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

    /** In SQL a column hides an argument of its name. PL/pgSQL fails there, so a doubtful name is the argument. */
    private Source withKeyAsParameter(Source sql, String qualifier, RoutineBody body, Argument key)
            throws SQLException {
        List<Block> blocks = Binder.bind(sql.tree(), map, anySchema).all();
        boolean procedural = body.language().equals("plpgsql");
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
            this.constants = new ConstantKeys(sql, top, new KeyFlow(top, true), false);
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
