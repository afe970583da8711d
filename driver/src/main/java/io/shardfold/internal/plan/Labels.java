package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import java.sql.SQLException;
import java.util.Optional;

/** Keeps names pointing at their range when a rewrite replaces it with something that is in no schema. */
final class Labels {
    private Labels() {}

    /** In {@code FROM live.sale, old.sale} only the schema tells the two apart, so one of them gets an alias. */
    static Optional<Plan> tellNamesakesApart(Draft draft) throws SQLException {
        for (Block block : draft.ownBlocks()) {
            for (Range range : block.ranges()) {
                if (range.syntax() instanceof From.Table table && table.alias() == null && needsSchema(range)) {
                    String alias = Quote.name("table " + draft.top.allRanges().indexOf(range));
                    Splice text = draft.splice().insert(table.nameSpan().end(), " AS " + alias + " ");
                    range.mentions().forEach(mention -> relabel(mention, alias, text));
                    block.locks().stream()
                            .filter(lock -> lock.of().contains(range.label()))
                            .flatMap(lock -> draft.tokens(lock.span()).stream().dropWhile(token -> !token.is("of")))
                            .filter(token -> token.value().equals(range.label()))
                            .forEach(token -> text.replace(token.span(), " " + alias + " "));
                    return Optional.of(draft.replan(text.text()));
                }
            }
        }
        return Optional.empty();
    }

    private static boolean needsSchema(Range range) {
        return range.block().allRanges().stream()
                .filter(other -> !other.equals(range)
                        && other.label().equals(range.label())
                        && !other.block().isInView())
                .anyMatch(other -> other.block().equals(range.block())
                        || range.mentions().stream()
                                .anyMatch(mention -> hasSchema(mention)
                                        && other.block().tree().span().contains(mention.span())));
    }

    /** Replaces a table or view, and so turns {@code s.t.c} into {@code t.c}. */
    static void replace(Range range, String replacement, Splice text) {
        text.replace(range.syntax().span(), " " + replacement + " ");
        range.mentions().stream()
                .filter(Labels::hasSchema)
                .forEach(mention -> relabel(mention, Quote.name(range.label()), text));
    }

    private static boolean hasSchema(Expr mention) {
        return mention instanceof Expr.Name name
                ? name.parts().size() > 2
                : ((Expr.Star) mention).qualifier().size() > 1;
    }

    private static void relabel(Expr mention, String label, Splice text) {
        String rest = ".*";
        if (mention instanceof Expr.Name name) {
            rest = name.parts().size() == 1
                    ? ""
                    : "." + Quote.name(name.parts().get(name.parts().size() - 1));
        }
        text.replace(mention.span(), " " + label + rest + " ");
    }
}
