package io.shardfold.internal.plan;

import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Has the nodes join a table's {@link TableGroups groups} instead of its rows. That is faster if each group has many rows
 * and the join would drop few of them.
 */
final class Regroup {
    /** Sums of these depend on their order, or can overflow on rows that the join would have dropped. */
    private static final Set<String> INEXACT = Set.of("real", "double precision", "interval", "money");

    private Regroup() {}

    /** One form for each table that can be grouped first. */
    static List<Source> forms(Draft draft) throws SQLException {
        List<Source> forms = new ArrayList<>();
        List<Range> joined = draft.top.ranges().size() > 1 ? draft.top.ranges() : List.of();
        for (Range table : joined) {
            Optional<TableGroups> groups =
                    TableGroups.of(draft, table).filter(found -> suitsEveryRun(draft, found.filters()));
            if (groups.isPresent()) {
                TableGroups.Rewrite rewrite = groups.get().rewrite();
                if (rewrite.aggregateTypes().stream().noneMatch(type -> INEXACT.contains(String.valueOf(type.sql())))) {
                    forms.add(Source.canonical(rewrite.over(rewrite.query())));
                }
            }
        }
        return forms;
    }

    /**
     * The table's own filters now meet all its rows, so they must not fail on any. A parameter anywhere else could make
     * the join drop most rows in a later run.
     */
    private static boolean suitsEveryRun(Draft draft, OwnFilters filters) {
        return filters.conditions().stream().allMatch(SafeConditions::isSafe)
                && draft.sql.tokens().stream()
                        .filter(token -> token.kind() == Token.Kind.PARAMETER)
                        .allMatch(parameter -> filters.contain(parameter.span()));
    }
}
