package io.shardfold.internal.planner.normalize;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Puts a view's query in place of its name, so that parts of the query can be staged. */
public final class ViewInliner {
    private ViewInliner() {}

    /** The view in the statement's own text that a block is inside of. */
    public static Range outermost(Block block) {
        return block.path().stream()
                .filter(step -> step.role() == Block.Role.VIEW)
                .findFirst()
                .map(Block::seenAs)
                .orElseThrow();
    }

    /**
     * A view reads with its owner's rights, and its query in the open reads with the user's. That must make no
     * difference.
     */
    static Optional<Refusal> whyNotOpen(BoundStatement statement, Range range) throws SQLException {
        Relation.View view = Objects.requireNonNull(range.knownRelation().view());
        if (view.securityInvoker() || view.owner().equals(statement.context.scope.role())) {
            return Optional.empty();
        }
        for (Range inner : Objects.requireNonNull(range.body()).allRanges()) {
            Relation relation = inner.relation();
            if (relation != null && (relation.policies() != null || !statement.context.catalog.mayRead(relation))) {
                return Optional.of(
                        new Refusal(
                                "view %s needs rows of several nodes together, and role %s cannot read %s as the view's owner does"
                                        .formatted(range.title(), statement.context.scope.role(), relation.name()),
                                "Group and join the view by the shard key, or grant the role a materialized view of it. If the role may see the tables, grant SELECT on them; under row-level security, also make the view security_invoker."));
            }
        }
        return Optional.empty();
    }

    /** No node has a temporary view, so those that the statement reads are opened before anything is sent. */
    public static Optional<Plan> openTemporary(BoundStatement statement) throws SQLException {
        List<Range> views = statement.ownBlocks().stream()
                .flatMap(block -> block.ranges().stream()
                        .filter(range -> range.isTemporaryView() && !range.equals(block.target())))
                .toList();
        // A WITH entry is bound once for each use, and has one text.
        Map<Span, Range> byPlace = views.stream()
                .collect(Collectors.toMap(range -> range.syntax().span(), range -> range, (one, same) -> one));
        return open(statement, byPlace.values());
    }

    /** A write through a simple view has been addressed to its table by now. Any other would need the view on the nodes. */
    public static Optional<Plan> refuseTemporaryTarget(BoundStatement statement) throws SQLException {
        Range target = statement.top.target();
        if (target != null && target.isTemporaryView()) {
            statement.context.validate();
            throw needsViewOnNodes(target.knownRelation()).toException();
        }
        return Optional.empty();
    }

    public static Refusal needsViewOnNodes(Relation temporary) {
        return new Refusal(
                "this write cannot go through temporary view %s, since the nodes do not have the view"
                        .formatted(temporary.name()),
                "Write to its table, or create the view without TEMPORARY.");
    }

    public static Optional<Plan> open(BoundStatement statement, Collection<Range> views) throws SQLException {
        Splice text = statement.splice();
        for (Range view : views) {
            open(statement, view, text);
        }
        return statement.replan(text);
    }

    public static void open(BoundStatement statement, Range range, Splice text) throws SQLException {
        Relation relation = range.knownRelation();
        if (!statement.context.catalog.mayRead(relation)) {
            throw Errors.server("42501", "permission denied for view " + relation.name());
        }
        Refusal.throwIfPresent(whyNotOpen(statement, range));
        String columns = range.vars().isEmpty()
                ? ""
                : " (" + Quote.names(range.vars().stream().map(Var::name).toList()) + ")";
        String query = Objects.requireNonNull(relation.view()).sql();
        TextEdits.replace(range, "(" + query + ") AS " + Quote.name(range.label()) + columns, text);
    }
}
