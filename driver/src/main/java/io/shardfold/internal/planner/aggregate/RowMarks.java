package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.planner.analysis.RowKeys;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import java.util.ArrayList;
import java.util.List;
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
    /** A mark that is no {@code filter} is only given back. */
    record Mark(String sql, String type, boolean filter) {
        Mark(String sql, String type) {
            this(sql, type, true);
        }
    }

    /** With one more mark, which changes with the values that the query reads of the rows that it locks. */
    RowMarks withValues(Block top) {
        List<String> columns = lockedIn(top).stream()
                .flatMap(range -> RowKeys.usedColumns(range).stream())
                .toList();
        List<Mark> all = new ArrayList<>(marks);
        all.add(
                0,
                new Mark("pg_catalog.md5(CAST(ROW(%s) AS text))".formatted(String.join(", ", columns)), "text", false));
        return new RowMarks(all, lasting);
    }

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
                marks, told.stream().noneMatch(range -> RowKeys.keyOf(range).isEmpty())));
    }

    /** The tables, views and subqueries that a block's locking clauses reach. They do not reach into a WITH entry. */
    static List<Range> lockedIn(Block block) {
        return block.ranges().stream()
                .filter(range -> range.cte() == null
                        && !RowKeys.tablesUnder(range).isEmpty()
                        && !range.isPaddedIn(block.input())
                        && block.locks().stream()
                                .anyMatch(
                                        lock -> lock.of().isEmpty() || lock.of().contains(range.label())))
                .toList();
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
        List<Var> key = RowKeys.keyOf(range);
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
        List<Var> key = RowKeys.keyOf(range);
        if (key.isEmpty() && hasAddresses(range)) {
            return List.of(new Mark(range.column("ctid"), "tid"));
        }
        Block body = range.body();
        boolean mayBeNull = body != null
                && body.all().stream().flatMap(block -> block.joins().stream()).anyMatch(join -> !join.padded()
                        .isEmpty());
        return key.stream()
                .filter(var -> !mayBeNull && RowKeys.isPlain(var))
                .map(var -> new Mark(range.column(var.name()), Objects.requireNonNull(var.type())))
                .toList();
    }

    /** Each copy of a reference table has addresses of its own. */
    private static boolean hasAddresses(Range range) {
        return range.isSharded() || range.isLocal();
    }

    /** A condition for the rows whose marks are in the arrays from this parameter on. */
    String listed(int parameter) {
        return IntStream.range(0, marks.size())
                .filter(i -> marks.get(i).filter())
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
