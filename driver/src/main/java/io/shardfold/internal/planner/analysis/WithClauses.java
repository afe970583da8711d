package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Cte;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Lets a part of a statement run alone, by giving it the WITH entries that it names. */
public final class WithClauses {
    private WithClauses() {}

    /** A WITH clause of these entries, with a space after it; nothing if there are none. */
    public static String clause(BoundStatement statement, List<Cte> ctes) {
        return clause(ctes, statement::text);
    }

    private static String clause(List<Cte> ctes, Function<Span, String> text) {
        if (ctes.isEmpty()) {
            return " ";
        }
        String start = ctes.stream().anyMatch(cte -> cte.with().recursive()) ? "WITH RECURSIVE " : "WITH ";
        return ctes.stream().map(cte -> text.apply(cte.syntax().span())).collect(Collectors.joining(", ", start, " "));
    }

    /** The clause that the top block's parts need. */
    public static String ofTop(BoundStatement statement) {
        return clause(statement, statement.top.ctes());
    }

    /** A block's text, with the edits made so far, as a statement of its own. */
    public static String standalone(Block block, Splice text) {
        Span span = block.tree().span();
        Query.With own = block.tree().with();
        return neededBy(block, text)
                + text.text(own == null ? span : new Span(own.span().end(), span.end()));
    }

    /** The clause of a block's own entries, and of those around it that it names. */
    public static String neededBy(Block block, Splice text) {
        Set<Cte> needed = new HashSet<>();
        collect(block, needed);
        List<Cte> entries = new ArrayList<>();
        for (Block step : block.path()) {
            step.ctes().stream()
                    .filter(cte -> step.equals(block) || needed.contains(cte))
                    .forEach(entries::add);
        }
        return clause(entries, text::text);
    }

    /** Whether a block names a WITH entry that writes. */
    public static boolean readsWrittenRows(Block block) {
        return block.allRanges().stream()
                .map(Range::cte)
                .anyMatch(cte -> cte != null && cte.syntax().body() instanceof Write);
    }

    private static void collect(Block block, Set<Cte> needed) {
        block.allRanges().stream().map(Range::cte).filter(Objects::nonNull).forEach(needed::add);
    }
}
