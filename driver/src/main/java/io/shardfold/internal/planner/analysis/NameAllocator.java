package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The one source of the names that rewrites invent. All start with a prefix that starts no name in the statement, nor in
 * the tables and views that it reads, so they neither hide a name of the user's nor are hidden by one.
 *
 * <p>{@link #invent} always gives one name for one stem. So two copies of a subquery are still equal once both are
 * rewritten, as GROUP BY and ORDER BY need them to be.
 */
public final class NameAllocator {
    private final String prefix;
    private int issued;

    NameAllocator(Source sql, Block top) {
        Set<String> taken = new HashSet<>();
        sql.tokens().stream().filter(Token::isName).forEach(token -> taken.add(token.value()));
        for (Range range : top.allRanges()) {
            taken.add(range.label());
            range.vars().forEach(var -> taken.add(var.name()));
        }
        this.prefix = Stream.iterate(0, n -> n + 1)
                .map(n -> n == 0 ? "#" : "#" + n + "#")
                .filter(start -> taken.stream().noneMatch(name -> name.startsWith(start)))
                .findFirst()
                .orElseThrow();
    }

    /** A name as SQL. */
    public String invent(String stem) {
        return Quote.name(prefix + stem);
    }

    /** A name as SQL that no other call gives, for something that must be told from others of its kind. */
    public String fresh(String stem) {
        return invent(stem + " " + ++issued);
    }

    /** The label of staged rows whose columns are {@link #numbered}. */
    public String rows() {
        return invent("");
    }

    /** A column of {@link #rows}, counted from 0. */
    public String column(int position) {
        return rows() + "." + invent(String.valueOf(position));
    }

    public List<ColumnType> numbered(List<ColumnType> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i).named(prefix + i))
                .toList();
    }
}
