package io.shardfold.internal.planner.stage;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.keys.Filter;
import io.shardfold.internal.sql.tree.Expr;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells which conditions can be tested on rows that one server might never have looked at. {@code note::int > 3}
 * cannot, since a join may be all that keeps it from the notes that are not numbers.
 */
final class SafeConditions {
    private static final Pattern OPERATORS =
            Pattern.compile("AND|OR|NOT|ROW|COLLATE|IS .*|(NOT )?(IN|BETWEEN.*)|(=|<>|<|<=|>|>=)( ANY| ALL)?");

    /** Only a bad pattern or length makes these fail, so their first argument is free. */
    private static final Pattern MATCHES = Pattern.compile("(NOT )?I?LIKE|!?~\\*?");

    private static final Set<String> FUNCTIONS =
            Set.of("coalesce", "lower", "upper", "length", "left", "right", "substr", "substring", "starts_with");

    private SafeConditions() {}

    /** Whether it fails on all rows or on none. Its subqueries must not be correlated. */
    static boolean isSafe(Expr condition) {
        return Exprs.outsideSubqueries(condition).stream().allMatch(SafeConditions::isSafeStep);
    }

    /**
     * Whether nothing that a block may compute before its joins are done can fail on the NULL or 0 that a subquery or an
     * outer join gives for no rows. The outputs of the top block come after them.
     */
    static boolean toleratesMissingRows(Block block) {
        Stream<@Nullable Expr> conditions = Filter.allOf(block).stream()
                .flatMap(filter -> filter.conditions().stream())
                .map(Condition::expr);
        Stream<@Nullable Expr> outputs = block.parent() == null
                ? Stream.empty()
                : block.outputs().stream().map(Output::expr);
        return block.ranges().stream().allMatch(range -> range.kind() != Range.Kind.FUNCTION)
                && Stream.concat(conditions, outputs)
                        .filter(Objects::nonNull)
                        .flatMap(expr -> Exprs.outsideSubqueries(expr).stream())
                        .allMatch(step -> isSafeStep(step)
                                || block.aggregates().contains(step)
                                || Stream.of("+", "-", "*").anyMatch(operator -> Exprs.is(step, operator)));
    }

    private static boolean isSafeStep(Expr expr) {
        List<Expr> operands = expr.operands();
        if (operands.stream().allMatch(Exprs::isClosed)) {
            return true;
        }
        boolean onlyFirstVaries = operands.stream().skip(1).allMatch(Exprs::isClosed);
        if (expr instanceof Expr.Operation operation) {
            return OPERATORS.matcher(operation.operator()).matches()
                    || (MATCHES.matcher(operation.operator()).matches() && onlyFirstVaries);
        }
        if (expr instanceof Expr.Subquery subquery) {
            return OPERATORS.matcher(subquery.operator()).matches();
        }
        return expr instanceof Expr.Call call && FUNCTIONS.contains(call.function()) && onlyFirstVaries;
    }
}
