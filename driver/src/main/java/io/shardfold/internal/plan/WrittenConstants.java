package io.shardfold.internal.plan;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * What the text of an expression tells about its constants.
 *
 * <p>A string takes the type that its place asks for, and most types have many spellings: {@code '2024-1-1'} may be
 * {@code '2024-01-01'}, {@code 'on'} may be {@code true}, and {@code '0x10'} may be {@code 16}. So only parameters, numbers
 * and strings that are known to be text can tell two expressions apart.
 */
final class WrittenConstants {
    /** The position of the argument that is always text. */
    private static final Map<String, Integer> TEXT_ARGUMENT =
            Map.of("extract", 0, "date_part", 0, "date_trunc", 0, "to_char", 1);

    private final Set<Integer> parameters = new HashSet<>();
    private final Set<Object> numbers = new HashSet<>();
    private final Set<String> texts = new HashSet<>();
    private final Set<String> ofUnknownType = new HashSet<>();

    private WrittenConstants(Expr expr) {
        Set<Expr> textArguments = new HashSet<>();
        for (Expr.Call call : Walk.all(expr, Expr.Call.class)) {
            Integer position = TEXT_ARGUMENT.get(call.function());
            if (position != null && position < call.arguments().size()) {
                textArguments.add(call.arguments().get(position));
            }
            if (call.function().equals("substring")) {
                // SUBSTRING(s FOR 2) leaves its start unwritten.
                numbers.add(BigDecimal.ONE);
            }
        }
        Walk.all(expr, Expr.Placeholder.class).forEach(parameter -> parameters.add(parameter.number()));
        for (Expr.Literal literal : Walk.all(expr, Expr.Literal.class)) {
            if (literal.kind() == Expr.Literal.Kind.NUMBER) {
                numbers.add(number(literal.value()));
            } else if (literal.kind() == Expr.Literal.Kind.STRING) {
                (textArguments.contains(literal) ? texts : ofUnknownType).add(literal.value());
            }
        }
    }

    /** False only if one of them has a constant that the other surely lacks. */
    static boolean mayAgree(Expr first, Expr second) {
        WrittenConstants one = new WrittenConstants(first);
        WrittenConstants other = new WrittenConstants(second);
        return one.mayHaveAllOf(other) && other.mayHaveAllOf(one);
    }

    private boolean mayHaveAllOf(WrittenConstants other) {
        return parameters.containsAll(other.parameters)
                && (numbers.containsAll(other.numbers) || !ofUnknownType.isEmpty())
                && other.texts.stream().allMatch(text -> texts.contains(text) || ofUnknownType.contains(text));
    }

    /** The same for {@code 1} and {@code 01}. */
    private static Object number(String written) {
        try {
            return new BigDecimal(written).stripTrailingZeros();
        } catch (NumberFormatException exponentTooLarge) {
            return written;
        }
    }
}
