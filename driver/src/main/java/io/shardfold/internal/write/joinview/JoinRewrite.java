package io.shardfold.internal.write.joinview;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An UPDATE or a DELETE on a join view, as the two statements that do it on a node.
 *
 * <p>The second finds the matching view rows, checks them, and changes each table's rows by their addresses. An
 * address is good only for the version of a row that the statement's snapshot sees: had it to wait for a concurrent
 * update, it would skip that row. So the first statement does the waiting and takes the locks, and the second starts
 * with a snapshot in which those rows can no longer change.
 */
abstract class JoinRewrite {
    /** The matching view rows, each once: their members' rows and addresses, and the values computed for them. */
    static final String MATCHED = "shardfold_matched";

    /** The same rows, once all guards have passed. Writes read this, so none starts before the search has ended. */
    static final String CHECKED = "shardfold_checked";

    private static final String CHANGED = "shardfold_changed";

    final JoinView view;
    final UserClauses user;
    private final Write write;
    private final List<String> values = new ArrayList<>();
    private final List<String> guards = new ArrayList<>();
    private final Map<Member, String> writes = new LinkedHashMap<>();
    private List<Member> lookedUp = List.of();

    JoinRewrite(JoinView view, Source source, Write write) {
        this.view = view;
        this.write = write;
        this.user = new UserClauses(view.relation(), source, write);
    }

    /** Evaluates an expression once for each matching row, before anything changes. Returns its column. */
    String compute(String expression) {
        String column = "value_" + values.size();
        values.add(expression + " AS " + column);
        return column;
    }

    /** Fails the statement, before anything changes, if the query finds a row. */
    void forbid(String query, String state, String message, String hint) {
        guards.add(ViewErrors.require("NOT EXISTS (" + query + ")", state, message, hint));
    }

    /** Adds a write of the member's rows, given up to where it needs to read {@link #CHECKED}. */
    void write(Member member, String head) {
        writes.put(
                member,
                "%s %s WHERE %s RETURNING %s.table_%5$s, %4$s.ctid_%5$s, %6$s AS new_%7$s"
                        .formatted(
                                head,
                                CHECKED,
                                member.isAt(CHECKED),
                                CHECKED,
                                member.number(),
                                member.alias(),
                                member.rowColumn()));
    }

    /** Says that the changed rows may join other rows of these members than they did before. */
    void lookUpAgain(List<Member> members) {
        lookedUp = members;
    }

    String lockStatement(String privileges) {
        return "%s SELECT %s, (SELECT pg_catalog.count(*) FROM (SELECT %s) AS shardfold_locked)"
                .formatted(user.with(List.of()), privileges, search(List.of()));
    }

    /** A query that takes the same locks, and those of some more members, and gives items of each matching row. */
    String lockingQuery(String items, List<Member> more) {
        return "%s SELECT %s %s".formatted(user.with(List.of()), items, search(more));
    }

    /** Gives the rows of RETURNING, or else one row with the count. */
    String writeStatement() throws SQLException {
        List<String> steps = new ArrayList<>();
        steps.add("%s AS MATERIALIZED (%s)".formatted(MATCHED, matched()));
        steps.add("%s AS MATERIALIZED (SELECT * FROM %s WHERE (SELECT %s))"
                .formatted(CHECKED, MATCHED, SqlText.all(allGuards())));
        writes.forEach((member, sql) -> steps.add("%s AS (%s)".formatted(written(member), sql)));
        steps.add("%s AS MATERIALIZED (%s)".formatted(CHANGED, changed()));
        String result = write.returning() == null
                ? "pg_catalog.count(*) FROM " + CHANGED
                : "%s FROM %s, %s%s"
                        .formatted(
                                user.returning(),
                                newRows(),
                                view.projection(write.target().label()),
                                user.unpackJoined(CHANGED));
        return user.with(steps) + " SELECT " + result + checkOption();
    }

    private String search(List<Member> alsoLocked) {
        // The many side stands for the view row, so two writes to one view row take turns whatever they change.
        Set<Member> locked = new LinkedHashSet<>(view.shape().manySide());
        locked.addAll(writes.keySet());
        locked.addAll(alsoLocked);
        return "FROM %s, %s%s WHERE %s AND %s FOR %s OF %s"
                .formatted(
                        view.scan(),
                        view.projection(write.target().label()),
                        user.joined(),
                        view.filter(),
                        user.where(),
                        write instanceof Write.Delete ? "UPDATE" : "NO KEY UPDATE",
                        SqlText.list(locked, Member::alias));
    }

    private String matched() {
        List<String> items = new ArrayList<>(values);
        view.sharded().forEach(member -> items.add(member.addressItems()));
        view.members().forEach(member -> items.add(member.alias() + " AS " + member.rowColumn()));
        items.addAll(user.joinedRows());
        String query = "SELECT " + String.join(", ", items) + ' ' + search(List.of());
        if (write.joined().isEmpty()) {
            return query;
        }
        // As for a table, a row that joins several rows of FROM or USING is written once.
        String identity = SqlText.list(
                view.members(), member -> member.isSharded() ? member.addressColumns() : member.rowColumn() + "::text");
        return "SELECT DISTINCT ON (%s) * FROM (%s) AS shardfold_pairs".formatted(identity, query);
    }

    /** A row can come to match between the two statements, and be updated again before the second locks it. */
    private List<String> allGuards() {
        List<String> all = new ArrayList<>();
        for (Member member : writes.keySet()) {
            // OFFSET keeps the lookup by address from becoming a join, which would scan the table.
            String unseen = "SELECT FROM %s WHERE NOT EXISTS (SELECT FROM %s WHERE %s OFFSET 0)"
                    .formatted(MATCHED, member.target(), member.isAt(MATCHED));
            all.add(ViewErrors.require(
                    "NOT EXISTS (" + unseen + ")", "40001", "could not serialize access due to concurrent update", ""));
        }
        all.addAll(guards);
        return all;
    }

    /**
     * Pairs each matching row with what became of it, and drops those that a trigger skipped. The server has no
     * statistics for either side, and only a full join is sure not to be run as a nested loop, in quadratic time.
     */
    private String changed() {
        StringBuilder query = new StringBuilder("SELECT * FROM " + CHECKED);
        writes.keySet()
                .forEach(member ->
                        query.append(" FULL JOIN %s USING (%s)".formatted(written(member), member.addressColumns())));
        return query
                + " WHERE pg_catalog.num_nulls(%s) = 0"
                        .formatted(SqlText.list(writes.keySet(), member -> "new_" + member.rowColumn()));
    }

    /** A FROM list with the members of each changed view row, as they are afterwards. */
    private String newRows() {
        StringBuilder from = new StringBuilder("(SELECT ");
        List<Member> kept = view.members().stream()
                .filter(member -> !lookedUp.contains(member))
                .toList();
        List<String> items = new ArrayList<>(user.joinedRows());
        kept.forEach(member -> items.add((writes.containsKey(member) ? "new_" : "") + member.rowColumn()
                + " AS shardfold_" + member.rowColumn()));
        from.append(String.join(", ", items)).append(" FROM %1$s) AS %1$s".formatted(CHANGED));
        kept.forEach(member -> from.append(member.unpack("shardfold_" + member.rowColumn())));
        return from + view.lookUp(lookedUp);
    }

    /** A subquery of its own, so that it sees all rows however few the client fetches. */
    private String checkOption() {
        List<String> checks = write instanceof Write.Update ? view.checks() : List.of();
        return checks.isEmpty()
                ? ""
                : " WHERE (SELECT pg_catalog.bool_and(%s) FROM %s)".formatted(SqlText.all(checks), newRows());
    }

    private static String written(Member member) {
        return "shardfold_written_" + member.number();
    }
}
