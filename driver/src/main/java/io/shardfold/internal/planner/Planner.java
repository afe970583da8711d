package io.shardfold.internal.planner;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.LargeStage;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Targets;
import io.shardfold.internal.planner.aggregate.LockFirstRows;
import io.shardfold.internal.planner.aggregate.QueryPushdown;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.PlannerCatalog;
import io.shardfold.internal.planner.analysis.PlanningContext;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.analysis.StatementParts;
import io.shardfold.internal.planner.analysis.TargetRows;
import io.shardfold.internal.planner.analysis.WriteInputs;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.ShareLabel;
import io.shardfold.internal.planner.dml.StageInputs;
import io.shardfold.internal.planner.dml.WritePushdown;
import io.shardfold.internal.planner.dml.WritingCtes;
import io.shardfold.internal.planner.normalize.DropUnusedOutputs;
import io.shardfold.internal.planner.normalize.Normalize;
import io.shardfold.internal.planner.normalize.RemoveRedundantWork;
import io.shardfold.internal.planner.normalize.RowAddresses;
import io.shardfold.internal.planner.normalize.ViewInliner;
import io.shardfold.internal.planner.repartition.Repartition;
import io.shardfold.internal.planner.repartition.StageReading;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Tree;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans one statement. It takes the first that is provably right: home, one node, or the first {@link Rule} that
 * applies. The last rule always does, since it can stage every table.
 */
public final class Planner {
    private final PlanningContext context;
    private final int freeParameter;

    /** {@code parameters} is how many the caller binds. */
    public Planner(
            ShardMap map, NameScope scope, boolean useConstraints, PlannerCatalog catalog, Source sql, int parameters) {
        this.context = new PlanningContext(map, scope, useConstraints, catalog, this::replan, sql);
        this.freeParameter = Math.max(parameters, sql.parameterCount()) + 1;
    }

    /**
     * The plan that sends the statement to one server as it is, if there is one. It does not depend on the types of
     * parameters, nor on constants other than through its route.
     */
    public Optional<Plan> verbatim() throws SQLException {
        BoundStatement statement = bind(context.original, freeParameter);
        return statement == null ? Optional.of(new Plan.Home(context.original)) : OneNodeRouting.oneNode(statement);
    }

    /** Whether it only reads reference tables, so that any node would give home's answer. */
    public boolean readsOnlyCopies() throws SQLException {
        Source sql = context.original;
        if (sql.kind() != Source.Kind.QUERY
                || context.map
                        .namedBy(sql.uses())
                        .noneMatch(table -> table.placement() == Relation.Placement.REFERENCE)) {
            return false;
        }
        BoundStatement statement = new BoundStatement(context, sql, parse(sql), freeParameter);
        return !statement.writes()
                && statement.top.allRanges().stream().noneMatch(range -> range.isSharded() || range.isView())
                && OneNodeRouting.canRunOnNode(statement);
    }

    /** A plan that is right wherever the statement's keys turn out to be. */
    public Plan general() throws SQLException {
        BoundStatement statement = bind(context.original, freeParameter);
        return statement == null
                ? new Plan.Home(context.original)
                : Rule.first(statement, RowAddresses::apply, Planner::applyRules)
                        .orElseThrow();
    }

    /** The same for a routed step of another plan, whose keys have turned out to be on several nodes. */
    public Plan generalStep() throws SQLException {
        return applyRules(Objects.requireNonNull(bind(context.original, freeParameter)))
                .orElseThrow();
    }

    /** For a query whose first plan has found more rows than it hoped for. */
    public Plan withoutBets() throws SQLException {
        context.makesBets = false;
        return generalStep();
    }

    /** For a step that sorts and locks rows on several nodes: a plan that locks them in that order, if there is one. */
    public Plan lockingInOrder() throws SQLException {
        BoundStatement statement = Objects.requireNonNull(bind(context.original, freeParameter));
        return Rule.first(statement, LockFirstRows::inOrder, same -> Optional.of(statement.onNodes(statement.sql)))
                .orElseThrow();
    }

    /** The statement with the query of each view that makes such a call in place of its name. */
    public Source withViewsOpened(Predicate<Routine> called) throws SQLException {
        Source sql = context.original;
        while (true) {
            BoundStatement statement = new BoundStatement(context, sql, parse(sql), freeParameter);
            Set<Range> views = statement.top.all().stream()
                    .filter(block -> block.isInView()
                            && block.calls().stream().map(Block.Call::routine).anyMatch(called))
                    .map(ViewInliner::outermost)
                    .filter(view -> !view.equals(view.block().target()))
                    .collect(Collectors.toSet());
            if (views.isEmpty()) {
                return sql;
            }
            Splice text = statement.splice();
            for (Range view : views) {
                ViewInliner.open(statement, view, text);
            }
            sql = Source.canonical(text.text());
        }
    }

    /** The rows that a step of another plan changes or locks. */
    public Targets targets(Targets.Rights rights) throws SQLException {
        return TargetRows.of(bindOriginal(), rights);
    }

    public Optional<StatementParts> parts() throws SQLException {
        return StatementParts.of(bindOriginal());
    }

    /** The plan for an INSERT whose rows are known to belong on one node. */
    public Plan insertAt(Node node) throws SQLException {
        context.insertsAt = node;
        return general();
    }

    /** A plan whose last step reads no table but for the rows that it changes or locks. */
    public Plan stagingInputs() throws SQLException {
        context.stagesInputs = true;
        return general();
    }

    /**
     * For what is left of a query once its stages have run: a plan that divides large ones among the nodes, if one pays.
     *
     * @param always whether to take one that does not pay, too
     */
    public Optional<Plan> repartitioned(List<LargeStage> large, boolean always) throws SQLException {
        return new Repartition(bindOriginal(), large, always).plan();
    }

    /** The text with a query in place of the rows of the stage that starts at this parameter, if it reads them once. */
    public Optional<Source> withStageOpened(Plan.Stage stage, Source query) throws SQLException {
        return StageReading.opened(bindOriginal(), stage, query);
    }

    /** The same if those rows are all that it reads. */
    public Optional<Source> withOnlyInputOpened(Plan.Stage stage, Source query) throws SQLException {
        return StageReading.openedIfOnlyInput(bindOriginal(), stage, query);
    }

    /** Binds the statement even if it needs no node. */
    private BoundStatement bindOriginal() throws SQLException {
        return new BoundStatement(context, context.original, parse(context.original), freeParameter);
    }

    private Plan replan(String text, int free) throws SQLException {
        context.validate();
        Source sql = Source.canonical(text);
        BoundStatement statement = bind(sql, free);
        if (statement == null) {
            return new Plan.Home(sql);
        }
        boolean skipsRouting = (context.insertsAt != null && sql.kind().isWrite())
                || (context.stagesInputs && new WriteInputs(statement).canBeStaged());
        return (skipsRouting
                        ? applyRules(statement)
                        : Rule.first(statement, OneNodeRouting::oneNode, Planner::applyRules))
                .orElseThrow();
    }

    private static Optional<Plan> applyRules(BoundStatement statement) throws SQLException {
        Optional<Refusal> refusal = OneNodeRouting.unsafeCode(statement, false);
        if (refusal.isPresent()) {
            statement.context.validate();
            throw refusal.get().toException();
        }
        return Rule.first(
                statement,
                Normalize::spellOutTable,
                Normalize::dropParentheses,
                Normalize::tellNamesakesApart,
                Normalize::dropUnusedCtes,
                ViewInliner::openTemporary,
                WritingCtes::apply,
                ViewInliner::refuseTemporaryTarget,
                RemoveRedundantWork::apply,
                DropUnusedOutputs::apply,
                StageInputs::apply,
                WritePushdown::apply,
                QueryPushdown::apply);
    }

    /** Null if the statement needs no node. One that names no sharded relation is not even parsed. */
    private @Nullable BoundStatement bind(Source sql, int free) throws SQLException {
        // A write on home has inputs too.
        boolean always = context.stagesInputs;
        if (!always && sql.tokens().stream().noneMatch(this::mayNeedNodes)) {
            return null;
        }
        BoundStatement statement = new BoundStatement(context, sql, parse(sql), free);
        boolean needsNodes = (always && new WriteInputs(statement).canBeStaged())
                || statement.top.allRanges().stream().anyMatch(Range::isSharded)
                || statement.top.allCalls().anyMatch(call -> isKeyed(call.routine()));
        return needsNodes ? statement : null;
    }

    private boolean mayNeedNodes(Token token) {
        return token.isName()
                && (ShareLabel.of(token.value()) != null
                        || context.map.named(token.value()).stream()
                                .anyMatch(relation -> relation.placement() == Relation.Placement.SHARDED)
                        || context.map
                                .routine(token.value())
                                .filter(this::isKeyed)
                                .isPresent());
    }

    private boolean isKeyed(Routine routine) {
        return !routine.reach().sharded().isEmpty()
                && CodePlacement.of(context.map).keyOf(routine, context.scope).isPresent();
    }

    private Tree parse(Source sql) throws SQLException {
        try {
            return sql.queryTree();
        } catch (SQLException e) {
            if (!"42601".equals(e.getSQLState())) {
                throw e;
            }
            throw context.refuse(
                    "the statement uses syntax that Shardfold cannot read: " + e.getMessage(),
                    "Write it another way, and report the syntax so that it can be added.");
        }
    }
}
