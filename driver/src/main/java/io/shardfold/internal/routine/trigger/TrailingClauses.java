package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** ON CONFLICT and RETURNING, which each statement of a row-by-row write repeats. */
final class TrailingClauses {
    private final BoundWrite bound;
    private final List<From.Table> named = new ArrayList<>();

    /** The statement's WITH clause and a space if they use it, or else nothing. */
    final String with;

    /** Whether RETURNING has calls for the driver, and so is computed from the written rows afterwards. */
    final boolean returnAfterwards;

    TrailingClauses(BoundWrite bound, BaseClauses clauses) throws SQLException {
        this.bound = bound;
        Write write = bound.write();
        Write.Returning returning = write.returning();
        write.trailing().forEach(expr -> named.addAll(Walk.all(expr, From.Table.class)));
        this.with = usedWith(write.with());
        List<Routine> called =
                returning == null ? List.of() : Calls.calledBy(bound.map(), Uses.of(bound.text(returning.span())));
        this.returnAfterwards = !called.isEmpty()
                && clauses.whyNotReturn().isEmpty()
                && !readTable()
                && called.stream().noneMatch(this::mustSeeOldRows);
        if (!returnAfterwards
                && !bound.isShardedTable()
                && called.stream().map(Routine::reach).anyMatch(CodePlacement::usesShardedRows)) {
            throw refusal("RETURNING calls a function that uses a sharded table");
        }
    }

    private String usedWith(Query.@Nullable With clause) throws SQLException {
        if (clause == null
                || clause.ctes().stream().noneMatch(cte -> named.stream()
                        .anyMatch(table -> table.name().equals(List.of(cte.name()))))) {
            return "";
        }
        if (!bound.isRepeatable(clause)) {
            throw refusal("RETURNING or ON CONFLICT reads a WITH clause that is volatile or writes");
        }
        clause.ctes().forEach(cte -> named.addAll(Walk.all(cte, From.Table.class)));
        return bound.with();
    }

    /** A STABLE function does not see what its statement writes. */
    private boolean mustSeeOldRows(Routine routine) {
        Reach reach = routine.reach();
        Relation table = bound.base();
        boolean mayReadTable =
                switch (table.placement()) {
                    case SHARDED -> reach.sharded().contains(table.name());
                    case LOCAL -> reach.home();
                    case REFERENCE -> true;
                };
        return !routine.isVolatile()
                && (mayReadTable || reach.dynamic() || !table.triggers().isEmpty());
    }

    /** Whether a subquery in them may read the table that is written. */
    private boolean readTable() {
        return named.stream()
                .flatMap(table -> bound.map().resolve(table.name(), bound.scope()).stream())
                .anyMatch(read ->
                        read.view() != null || read.root() == bound.base().root());
    }

    /** For a statement that follows another, whose rows a subquery must not see. */
    void requireRepeatable() throws SQLException {
        if (readTable()) {
            throw refusal("a subquery of RETURNING or ON CONFLICT would see the earlier rows");
        }
    }

    private SQLException refusal(String obstacle) {
        return Errors.refusal(
                "the driver writes the rows of %s in steps, and %s"
                        .formatted(bound.base().name(), obstacle),
                "Read that with a statement of its own.");
    }
}
