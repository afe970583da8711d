package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.write.joinview.Member.Field;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A view with all the views under it taken apart: its tables, the conditions that join and filter them, and its columns.
 *
 * @param columns by name, in the view's order
 */
record JoinView(
        Relation relation,
        List<Member> members,
        List<Condition> conditions,
        Map<String, Term> columns,
        JoinShape shape) {

    /**
     * An expression over the members.
     *
     * @param field the column that it is, unless it computes something
     * @param defaultSql the default that the outermost view to have one gives it
     * @param central whether it needs more than any one node is sure to have
     */
    record Term(
            String sql,
            Set<Field> reads,
            @Nullable Field field,
            @Nullable String defaultSql,
            boolean central) {
        static Term of(Field field) {
            return new Term(field.sql(), Set.of(field), field, null, false);
        }

        Term withDefault(@Nullable String outer) {
            return outer == null ? this : new Term(sql, reads, field, outer, central);
        }

        boolean joins() {
            return reads.stream().map(Field::member).distinct().count() > 1;
        }

        boolean readsAny(Collection<Member> members) {
            return reads.stream().map(Field::member).anyMatch(members::contains);
        }
    }

    /** {@code checkedBy} names the view whose condition this is, if a CHECK OPTION covers it. */
    record Condition(Term term, @Nullable String checkedBy) {}

    String name() {
        return relation.name();
    }

    /** The nodes lack a view that reads a local table. */
    boolean isOnNodes() {
        return Objects.requireNonNull(relation.view()).onNodes();
    }

    List<Member> sharded() {
        return members.stream().filter(Member::isSharded).toList();
    }

    /** The members as a FROM list. */
    String scan() {
        return SqlText.list(members, Member::scan);
    }

    /** All conditions as one. */
    String filter() {
        return SqlText.all(
                conditions.stream().map(condition -> condition.term().sql()).toList());
    }

    /** An entry of FROM, to follow the members, that gives their row the columns of the view. */
    String projection(String label) {
        String items = SqlText.list(
                columns.entrySet(), column -> column.getValue().sql() + " AS " + Quote.name(column.getKey()));
        return "LATERAL (SELECT " + items + ") AS " + Quote.name(label);
    }

    /** What each CHECK OPTION demands of the members' row, innermost first. */
    List<String> checks() {
        return conditions.stream()
                .filter(condition -> condition.checkedBy() != null)
                .map(condition ->
                        ViewRules.checkOption(condition.term().sql(), Objects.requireNonNull(condition.checkedBy())))
                .toList();
    }

    /**
     * Joins that find the rows of some members from those of the others, which come before them in FROM. If there
     * are none to find, their columns are NULL.
     */
    String lookUp(List<Member> wanted) {
        if (wanted.isEmpty()) {
            return "";
        }
        // A row that a filter hides is still the one that is joined, so a filter only says which to prefer.
        Map<Boolean, List<String>> relevant = conditions.stream()
                .map(Condition::term)
                .filter(term -> term.readsAny(wanted))
                .collect(Collectors.partitioningBy(Term::joins, Collectors.mapping(Term::sql, Collectors.toList())));
        String search = "SELECT %s FROM %s WHERE %s ORDER BY (%s) IS NOT TRUE LIMIT 1"
                .formatted(
                        SqlText.list(wanted, member -> member.alias() + " AS " + member.rowColumn()),
                        SqlText.list(wanted, Member::scan),
                        SqlText.all(relevant.getOrDefault(true, List.of())),
                        SqlText.all(relevant.getOrDefault(false, List.of())));
        StringBuilder joins = new StringBuilder(" LEFT JOIN LATERAL (" + search + ") AS shardfold_found ON true");
        wanted.forEach(member -> joins.append(member.unpack("shardfold_found." + member.rowColumn())));
        return joins.toString();
    }

    /** The column of the view that a statement writes, with PostgreSQL's errors if there is none to write. */
    Term writtenColumn(String name, Event event) throws SQLException {
        Term term = columns.get(name);
        if (term == null) {
            throw Errors.server("42703", "column \"%s\" of relation \"%s\" does not exist".formatted(name, name()));
        }
        if (term.field() == null) {
            throw Errors.server(
                    "0A000",
                    ViewErrors.cannotWrite(relation, event, name),
                    Map.of('D', "View columns that are not columns of their base relation are not updatable."));
        }
        return term;
    }
}
