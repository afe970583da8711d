package io.shardfold.internal.write.common;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What an expression needs that the node which receives its row cannot give.
 *
 * @param sequence it uses a sequence, and those live on home
 * @param planner it reads rows that are elsewhere, or calls a function that needs home for another reason
 * @param clock it reads the time, so home must be in the transaction to evaluate it
 * @param hiddenClock it reads a time that servers cannot share: {@code statement_timestamp()}, or {@code 'now'} where
 *     it is not plainly a time
 */
public record ExpressionNeeds(boolean sequence, boolean planner, boolean clock, boolean hiddenClock) {
    public static final ExpressionNeeds NONE = new ExpressionNeeds(false, false, false, false);
    public static final ExpressionNeeds PLANNER = new ExpressionNeeds(false, true, false, false);

    private static final ExpressionNeeds HIDDEN_CLOCK = new ExpressionNeeds(false, false, true, true);

    /** For a part of a tree, with all that is inside it. */
    public static ExpressionNeeds of(ShardMap map, NameScope scope, @Nullable Object part) {
        if (part == null || part instanceof Expr.Placeholder) {
            return NONE;
        }
        if (part instanceof Expr.Literal literal) {
            return literal.value().equalsIgnoreCase("now") ? HIDDEN_CLOCK : NONE;
        }
        ExpressionNeeds all = NONE;
        for (Object inner : Walk.all(part, Object.class)) {
            if (inner instanceof From.Table table) {
                all = all.and(
                        map.resolve(table.name(), scope)
                                        .filter(ExpressionNeeds::isOnEveryNode)
                                        .isPresent()
                                ? NONE
                                : PLANNER);
            } else if (inner instanceof Expr.Literal) {
                all = all.and(of(map, scope, inner));
            } else {
                all = all.and(Routines.of(map, inner).map(ExpressionNeeds::of).orElse(NONE));
            }
        }
        return all;
    }

    public static ExpressionNeeds ofDefault(ShardMap map, Column column) throws SQLException {
        String sql = column.defaultSql();
        return sql == null
                ? NONE
                : of(
                        map,
                        NameScope.QUALIFIED,
                        Parser.expression(Source.canonical(sql).cursor()));
    }

    /** Whether a part of a tree calls a volatile function. */
    public static boolean isVolatile(ShardMap map, Object part) {
        return Routines.within(map, part).anyMatch(Routine::isVolatile);
    }

    private static ExpressionNeeds of(Routine routine) {
        boolean sequence = routine.builtIn() && routine.reach().has(Reach.Trait.SEQUENCE);
        boolean clock = routine.reach().has(Reach.Trait.CLOCK);
        boolean hidden = routine.name().equals("statement_timestamp");
        return new ExpressionNeeds(sequence, !sequence && routine.reach().leavesNode(), clock, hidden);
    }

    private static boolean isOnEveryNode(Relation relation) {
        return relation.placement() == Relation.Placement.REFERENCE && !relation.policiesLeaveNode();
    }

    public ExpressionNeeds and(ExpressionNeeds other) {
        return other.equals(NONE)
                ? this
                : new ExpressionNeeds(
                        sequence || other.sequence,
                        planner || other.planner,
                        clock || other.clock,
                        hiddenClock || other.hiddenClock);
    }

    /** Whether no node can evaluate it. */
    public boolean central() {
        return sequence || planner;
    }
}
