package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.LazyList;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the rows of VALUES. Far into a long list, it does not keep rows of constants, but parses them on demand. */
final class ValuesRows {
    private static final int MOST_KEPT = 2_000;

    private ValuesRows() {}

    static List<Expr.Operation> read(QueryParser parser) throws SQLException {
        TokenCursor in = parser.in;
        IntStream.Builder starts = IntStream.builder();
        List<Expr.@Nullable Operation> kept = new ArrayList<>();
        do {
            starts.add(in.position());
            Expr.Operation row = parser.row();
            // The binder knows names and subqueries by their identity, so their rows must stay the same objects.
            kept.add(kept.size() >= MOST_KEPT && isConstant(row) ? null : row);
        } while (in.accept(","));
        return kept.size() <= MOST_KEPT
                ? kept.stream().map(Objects::requireNonNull).toList()
                : lazy(in, starts.build().toArray(), kept);
    }

    private static List<Expr.Operation> lazy(TokenCursor in, int[] starts, List<Expr.@Nullable Operation> kept) {
        TokenCursor model = in.copy();
        return new LazyList<>(starts.length, number -> {
            TokenCursor own = model.copy();
            return IntStream.range(number * LazyList.BLOCK, Math.min(starts.length, (number + 1) * LazyList.BLOCK))
                    .mapToObj(row -> Objects.requireNonNullElseGet(kept.get(row), () -> parseAgain(own, starts[row])))
                    .toList();
        });
    }

    private static boolean isConstant(Expr.Operation row) {
        return row.operands().stream()
                .map(cell -> cell instanceof Expr.Cast cast ? cast.operand() : cell)
                .allMatch(cell -> cell instanceof Expr.Literal
                        || cell instanceof Expr.Placeholder
                        || cell instanceof Expr.Default
                        || (cell instanceof Expr.Call call && call.operands().isEmpty()));
    }

    private static Expr.Operation parseAgain(TokenCursor in, int position) {
        in.moveTo(position);
        try {
            return Parser.row(in);
        } catch (SQLException e) {
            throw new IllegalStateException("a row of VALUES has been parsed before", e);
        }
    }
}
