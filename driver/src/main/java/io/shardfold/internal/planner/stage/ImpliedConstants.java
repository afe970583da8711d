package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition.Equality;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The conditions that a staged table inherits from the constants of other tables. In {@code sale s JOIN part p ON p.id =
 * s.part WHERE s.part = 7}, the stage of {@code part} gets {@code p.id = 7}, and so may need only one node.
 */
final class ImpliedConstants {
    private ImpliedConstants() {}

    /** Them as SQL. The readers of a WITH entry may have different constants, and RETURNING may ask for any key. */
    static List<String> of(BoundStatement statement, Range target) {
        return of(statement, target, List.of(target));
    }

    /** Gives the tables in a subquery that is to be staged what they inherit from outside it. */
    static void addWithin(BoundStatement statement, Block subquery, Splice text) {
        List<Range> inside = subquery.allRanges();
        AddedConditions conditions = new AddedConditions(statement);
        for (Range table : inside) {
            if (AddedConditions.hasPlaceFor(table)) {
                of(statement, table, inside).forEach(condition -> conditions.add(table, condition));
            }
        }
        conditions.applyTo(text);
    }

    private static List<String> of(BoundStatement statement, Range target, List<Range> ignored) {
        if (!target.isWholeTable()
                || !AddedConditions.hasTextOfItsOwn(target.block())
                || target.block().returnedTarget() != null) {
            return List.of();
        }
        return statement.top.usedRanges().stream()
                .filter(source -> !ignored.contains(source) && !source.block().isInView())
                .flatMap(source -> TableFilters.of(source).conditions().stream()
                        .flatMap(condition -> carriedOver(statement, source, condition, target)))
                .distinct()
                .toList();
    }

    private static Stream<String> carriedOver(BoundStatement statement, Range source, Expr condition, Range target) {
        return comparedWithConstants(source.block(), condition).stream()
                .flatMap(name -> SemiJoinCondition.bounds(statement, source, target).stream()
                        .filter(bound -> bound.left().equals(source.block().var(name)) && compareAlike(bound))
                        .map(bound -> statement
                                .splice()
                                .replace(
                                        name.span(),
                                        " " + target.column(bound.right().name()) + " ")
                                .text(condition.span())));
    }

    /** A quoted constant or a parameter takes its type from the column, so the two columns must have the same. */
    private static boolean compareAlike(Equality columns) {
        KeyKind kind = columns.left().kind();
        String type = columns.left().type();
        return kind != null
                && kind.hasOneSpelling()
                && type != null
                && type.equals(columns.right().type());
    }

    /** The name in a condition such as {@code x = 7}, {@code x IN (7, 8)} or {@code x = ANY (?)}. */
    private static Optional<Expr> comparedWithConstants(Block block, Expr condition) {
        List<Expr> operands = condition.operands();
        List<Expr> open =
                operands.stream().filter(operand -> !Exprs.isClosed(operand)).toList();
        boolean bounds = open.size() == 1
                && open.get(0) instanceof Expr.Name
                && (Exprs.is(condition, "=")
                        || (open.get(0).equals(operands.get(0))
                                && (Exprs.is(condition, "IN") || Exprs.is(condition, "= ANY"))));
        boolean sameOnEveryServer = bounds
                && block.callsIn(condition.span())
                        .allMatch(call -> call.routine().builtIn() && !call.needsHome());
        return sameOnEveryServer ? Optional.of(open.get(0)) : Optional.empty();
    }
}
