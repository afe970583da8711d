package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the columns by which a row of a table, view or subquery can be found again after it has been updated. */
public final class RowKeys {
    private RowKeys() {}

    /** The columns that show a unique key of each table under the range, or none if one table has no such key. */
    public static List<Var> keyOf(Range range) {
        Map<Var, Var> shownAs = new HashMap<>();
        for (Var shown : range.vars()) {
            Stream.iterate(shown, Objects::nonNull, Var::source).forEach(var -> shownAs.putIfAbsent(var, shown));
        }
        List<Var> columns = new ArrayList<>();
        for (Range table : tablesUnder(range)) {
            Optional<List<Var>> key = Stream.ofNullable(table.relation())
                    .flatMap(relation -> relation.uniqueKeys().stream())
                    .filter(UniqueKey::trusted)
                    .sorted(Comparator.comparing(unique -> !unique.primary()))
                    .map(unique -> table.varsOf(unique.columns()))
                    .filter(vars -> vars.stream().anyMatch(RowKeys::isPlain)
                            && vars.stream().allMatch(var -> isNotNull(var) && shownAs.containsKey(var)))
                    .findFirst();
            if (key.isEmpty()) {
                return List.of();
            }
            key.get().forEach(var -> columns.add(shownAs.get(var)));
        }
        return columns;
    }

    public static List<Range> tablesUnder(Range range) {
        Block body = range.body();
        return (body == null ? List.of(range) : body.allRanges())
                .stream().filter(inner -> inner.kind() == Range.Kind.TABLE).toList();
    }

    /** The columns that the statement reads, which its role must therefore be allowed to. */
    public static List<String> usedColumns(Range range) {
        return range.isStarred()
                ? List.of(Quote.name(range.label()) + ".*")
                : range.vars().stream()
                        .map(Var::name)
                        .filter(range.usedNames()::contains)
                        .map(range::column)
                        .toList();
    }

    /** Whether its values are sure to be equal to what their text reads as. */
    public static boolean isPlain(Var var) {
        return var.kind() != null && var.type() != null;
    }

    private static boolean isNotNull(Var var) {
        return var.column() != null && var.column().notNull();
    }
}
