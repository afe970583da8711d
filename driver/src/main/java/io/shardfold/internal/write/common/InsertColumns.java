package io.shardfold.internal.write.common;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The columns of an INSERT, as columns of the base with the defaults that they would get.
 *
 * @param given those that the user gives values for
 * @param suffixes for each of those, the subscript or field that is assigned; mostly empty
 * @param supplied those that the driver adds after them, to give them their defaults
 */
public record InsertColumns(List<Column> given, List<String> suffixes, List<Column> supplied) {

    /** For rows of {@code width} values. Empty if that is not valid, which PostgreSQL can say best. */
    public static Optional<InsertColumns> of(BoundWrite bound, List<Write.Target> named, int width) {
        List<String> all = bound.relation().columnNames();
        if (named.isEmpty() ? width > all.size() : width != named.size()) {
            return Optional.empty();
        }
        List<Column> given = new ArrayList<>();
        List<String> suffixes = new ArrayList<>();
        for (int i = 0; i < width; i++) {
            Optional<Column> column =
                    bound.baseColumn(named.isEmpty() ? all.get(i) : named.get(i).column());
            if (column.isEmpty()) {
                return Optional.empty();
            }
            given.add(bound.forInsert(column.get()));
            suffixes.add(named.isEmpty() ? "" : suffix(bound.source(), named.get(i)));
        }
        return Optional.of(new InsertColumns(given, suffixes, List.of()));
    }

    /** For rows of our own making. */
    public static InsertColumns whole(List<Column> columns) {
        return new InsertColumns(columns, Collections.nCopies(columns.size(), ""), List.of());
    }

    /** What follows the column's name in a target such as {@code tags[1]}. */
    static String suffix(Source source, Write.Target assigned) {
        if (!assigned.partial()) {
            return "";
        }
        String text = assigned.span().in(source.canonical());
        return text.substring(Lexer.lex(text).get(0).end());
    }

    /** The base's other columns that have a default. */
    public List<Column> omitted(BoundWrite bound) {
        return bound.base().columns().stream()
                .filter(column -> indexOf(column.name()) < 0)
                .map(bound::forInsert)
                .filter(column -> column.defaultSql() != null)
                .toList();
    }

    public InsertColumns supplying(List<Column> columns) {
        return new InsertColumns(
                given,
                suffixes,
                Stream.concat(supplied.stream(), columns.stream()).toList());
    }

    /** Rows that travel as text are routed by their key, so they have one even if it is NULL. */
    public InsertColumns withKey(KeyRouter router) {
        return indexOf(router.column().name()) < 0 ? supplying(List.of(router.column())) : this;
    }

    public int size() {
        return given.size() + supplied.size();
    }

    public Column get(int position) {
        return position < given.size() ? given.get(position) : supplied.get(position - given.size());
    }

    public String suffix(int position) {
        return position < given.size() ? suffixes.get(position) : "";
    }

    /** The positions that our statements name. A generated column can only have been given DEFAULT, so it is left out. */
    public IntStream sent() {
        return IntStream.range(0, size()).filter(i -> !get(i).isComputed());
    }

    /** The position of a column of the base, or -1. */
    public int indexOf(String name) {
        return IntStream.range(0, size())
                .filter(i -> get(i).name().equals(name))
                .findFirst()
                .orElse(-1);
    }
}
