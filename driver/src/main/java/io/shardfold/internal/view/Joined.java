package io.shardfold.internal.view;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The entries of the user's FROM or USING. Their rows are known where we search, and RETURNING is evaluated several
 * steps later, so each row travels there as one value.
 */
final class Joined {
    private final String sql;
    private final List<String> labels = new ArrayList<>();
    private boolean mergesColumns;

    Joined(List<From> entries, Splice text, boolean carried) {
        this.sql = entries.stream().map(from -> ", " + text.text(from.span())).collect(Collectors.joining());
        if (carried) {
            entries.forEach(this::collectLabels);
        }
    }

    private void collectLabels(From from) {
        if (from.alias() != null) {
            labels.add(Quote.name(from.alias().name()));
        } else if (from instanceof From.Table table) {
            labels.add(Quote.name(table.label()));
        } else if (from instanceof From.Functions functions && functions.calls().get(0) instanceof Expr.Call call) {
            labels.add(Quote.name(call.function()));
        } else if (from instanceof From.Join join) {
            mergesColumns |= join.natural() || !join.using().isEmpty();
            collectLabels(join.left());
            collectLabels(join.right());
        } else {
            mergesColumns = true;
        }
    }

    boolean isEmpty() {
        return sql.isEmpty();
    }

    /** The entries, to follow others in FROM, each with a copy that is a row even if a function gives a scalar. */
    String entries() {
        return sql
                + String.join(
                        "", each((label, carrier) -> ", LATERAL (SELECT %2$s FROM (SELECT %1$s.*) AS %2$s) AS %2$s"
                                .formatted(label, carrier)));
    }

    /** The columns that hold those copies. */
    List<String> carriers() {
        return each((label, carrier) -> carrier);
    }

    /** Entries, to follow a query with those columns in FROM, that give the rows their names back. */
    String unpack(String query) {
        return String.join(
                "", each((label, carrier) -> ", LATERAL (SELECT (%s.%s).*) AS %s".formatted(query, carrier, label)));
    }

    /** Items for the columns that {@code *} stands for, unless they are not simply those of each entry in turn. */
    Optional<List<String>> stars() {
        return mergesColumns ? Optional.empty() : Optional.of(each((label, carrier) -> label + ".*"));
    }

    private List<String> each(BinaryOperator<String> piece) {
        return IntStream.range(0, labels.size())
                .mapToObj(i -> piece.apply(labels.get(i), "shardfold_joined_" + i))
                .toList();
    }
}
