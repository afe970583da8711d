package io.shardfold.internal.planner.aggregate;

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
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The values by which one query names the rows that another has found. A unique key is best, since a row keeps it when
 * it is updated. Failing that, it is a table's {@code ctid}, or all columns of a view.
 *
 * @param marks those that let a server find the rows by an index, and last a text that tells each from all others
 * @param lasting whether an updated row keeps them
 */
record RowMarks(List<Mark> marks, boolean lasting) {
    record Mark(String sql, String type) {}

    /** Empty if the top block locks no table, or one whose rows cannot be told apart. */
    static Optional<RowMarks> of(Block top) {
        List<Range> locked = lockedIn(top);
        if (locked.isEmpty() || !locked.stream().allMatch(RowMarks::canBeMarked)) {
            return Optional.empty();
        }
        List<Range> told = top.ranges().stream()
                .filter(range -> range.kind() == Range.Kind.TABLE || locked.contains(range))
                .toList();
        List<Mark> marks = new ArrayList<>();
        List<String> identities = new ArrayList<>();
        for (Range range : told) {
            String identity = "CAST(ROW(" + String.join(", ", identityOf(range)) + ") AS text)";
            identities.add(identity);
            if (locked.contains(range)) {
                marks.addAll(indexed(range));
                if (told.size() > 1) {
                    // A table that is staged for a join is locked by the conditions that name nothing else.
                    marks.add(new Mark(identity, "text"));
                }
            }
        }
        marks.add(new Mark(String.join(" || ", identities), "text"));
        return Optional.of(new RowMarks(
                marks, told.stream().noneMatch(range -> keyOf(range).isEmpty())));
    }

    /** The tables, views and subqueries that a block's locking clauses reach. They do not reach into a WITH entry. */
    static List<Range> lockedIn(Block block) {
        return block.ranges().stream()
                .filter(range -> range.cte() == null
                        && !tablesUnder(range).isEmpty()
                        && !range.isPaddedIn(block.input())
                        && block.locks().stream()
                                .anyMatch(
                                        lock -> lock.of().isEmpty() || lock.of().contains(range.label())))
                .toList();
    }

    static List<Range> tablesUnder(Range range) {
        Block body = range.body();
        return (body == null ? List.of(range) : body.allRanges())
                .stream().filter(inner -> inner.kind() == Range.Kind.TABLE).toList();
    }

    private static boolean canBeMarked(Range range) {
        Block body = range.body();
        return body == null
                || (!range.isOpen()
                        && range.vars().stream().map(Var::name).distinct().count()
                                == range.vars().size()
                        && body.allCalls().noneMatch(Block.Call::isVolatile));
    }

    /** With the shard key among them, a row that has moved to another node is found again as a new one. */
    private static List<String> identityOf(Range range) {
        List<Var> key = keyOf(range);
        Stream<String> names;
        if (!key.isEmpty()) {
            names = key.stream().map(Var::name);
        } else if (hasAddresses(range)) {
            // Partitions repeat each other's addresses.
            names = Stream.of("ctid", "tableoid");
        } else {
            names = range.vars().stream().map(Var::name);
        }
        return Stream.concat(names, Stream.ofNullable(range.key()).map(Var::name))
                .distinct()
                .map(range::column)
                .toList();
    }

    private static List<Mark> indexed(Range range) {
        List<Var> key = keyOf(range);
        if (key.isEmpty() && hasAddresses(range)) {
            return List.of(new Mark(range.column("ctid"), "tid"));
        }
        Block body = range.body();
        boolean mayBeNull = body != null
                && body.all().stream().flatMap(block -> block.joins().stream()).anyMatch(join -> !join.padded()
                        .isEmpty());
        return key.stream()
                .filter(var -> !mayBeNull && isPlain(var))
                .map(var -> new Mark(range.column(var.name()), Objects.requireNonNull(var.type())))
                .toList();
    }

    /** Each copy of a reference table has addresses of its own. */
    private static boolean hasAddresses(Range range) {
        return range.isSharded() || range.isLocal();
    }

    /** The columns that show a unique key of each table under the range, or none if one table has no such key. */
    private static List<Var> keyOf(Range range) {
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
                    .filter(vars -> vars.stream().anyMatch(RowMarks::isPlain)
                            && vars.stream().allMatch(var -> isNotNull(var) && shownAs.containsKey(var)))
                    .findFirst();
            if (key.isEmpty()) {
                return List.of();
            }
            key.get().forEach(var -> columns.add(shownAs.get(var)));
        }
        return columns;
    }

    /** Whether its values are sure to be equal to what their text reads as. */
    private static boolean isPlain(Var var) {
        return var.kind() != null && var.type() != null;
    }

    private static boolean isNotNull(Var var) {
        return var.column() != null && var.column().notNull();
    }

    /** A condition for the rows whose marks are in the arrays from this parameter on. */
    String listed(int parameter) {
        return IntStream.range(0, marks.size())
                .mapToObj(i -> "%s = ANY (CAST($%d AS %s[]))"
                        .formatted(
                                marks.get(i).sql(), parameter + i, marks.get(i).type()))
                .collect(Collectors.joining(" AND "));
    }

    /** The same for all other rows. */
    String unlisted(int parameter) {
        int last = marks.size() - 1;
        return "%s <> ALL (CAST($%d AS text[]))".formatted(marks.get(last).sql(), parameter + last);
    }
}
