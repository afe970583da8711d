package io.shardfold.internal.write.merge;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.update.LocatedRows;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that one kind of MERGE clause acts on, locks them, and computes their new values. Its FROM has just the
 * tables that those clauses can see, so their names mean what they did.
 *
 * <p>A row of the query is {@link RowLocator}, unless it is to be inserted. Then come the number of its action, and the
 * values of every action, of which only its own are computed.
 */
final class MergeQuery {
    private final List<MergeAction> actions;
    private final int locatorWidth;

    /** The query up to its choice of action, and from its FROM on. The values go between. */
    private final String head;

    private final String tail;
    private final String locks;
    private final StringBuilder values = new StringBuilder();

    /** The actions are all those of one kind of match. */
    MergeQuery(BoundWrite bound, Write.Merge merge, List<MergeAction> actions) {
        Write.When.Match match = actions.get(0).when().match();
        this.actions = actions;
        this.locatorWidth = match == Write.When.Match.NOT_MATCHED ? 0 : RowLocator.WIDTH;
        String choice = choice(bound, merge, match);
        for (int i = 0; i < actions.size(); i++) {
            for (String value : actions.get(i).values()) {
                values.append(", CASE WHEN %s = %d THEN %s END".formatted(choice, i, value));
            }
        }
        String source = bound.text(merge.source().span());
        String on = bound.text(merge.on());
        String rows =
                switch (match) {
                    case MATCHED -> RowLocator.from(bound) + ", " + source + " WHERE " + on;
                    case NOT_MATCHED ->
                        without(source, bound.text(merge.target().span()), on);
                    case NOT_MATCHED_BY_SOURCE -> without(RowLocator.from(bound), source, on);
                };
        this.head = bound.with() + "SELECT " + (locatorWidth == 0 ? "" : RowLocator.columns(bound) + ", ") + choice;
        this.tail = " FROM %s AND %s >= 0".formatted(rows, choice);
        this.locks = " FOR UPDATE OF " + bound.label();
    }

    private static String without(String rows, String partners, String on) {
        return "%s WHERE NOT EXISTS (SELECT FROM %s WHERE %s)".formatted(rows, partners, on);
    }

    /** The number of a row's action: -1 for DO NOTHING, and NULL if no clause applies. */
    private String choice(BoundWrite bound, Write.Merge merge, Write.When.Match match) {
        List<Write.When> acting = actions.stream().map(MergeAction::when).toList();
        return merge.clauses().stream()
                .filter(when -> when.match() == match)
                .map(when -> "WHEN %s THEN %d"
                        .formatted(
                                when.condition() == null ? "true" : bound.text(when.condition()), acting.indexOf(when)))
                .collect(Collectors.joining(" ", "CASE ", " END"));
    }

    /** Locks the stored rows that it acts on, and adds their locators. It computes no values, since those may draw from a sequence. */
    void lock(WriteContext context, HeldRows locators) throws SQLException {
        locate(context, locks, locators);
    }

    /** The same without the locks. */
    void find(WriteContext context, HeldRows locators) throws SQLException {
        locate(context, "", locators);
    }

    private void locate(WriteContext context, String locking, HeldRows locators) throws SQLException {
        if (locatorWidth > 0) {
            try (TextRows rows = context.stream(context.rewritten(head + tail + locking))) {
                for (@Nullable String[] row; (row = rows.next()) != null; ) {
                    locators.add(row);
                }
            }
        }
    }

    /** The rows of each action that has any, as {@code RowEdits} takes them. A stored row must be among the locked. */
    Map<MergeAction, HeldRows> run(WriteContext context, HeldRows locked) throws SQLException {
        HeldRows all = locked.alongWith(context.stream(context.rewritten(head + values + tail)));
        HeldRows found = locatorWidth == 0 ? all : LocatedRows.among(all, locked);
        if (locatorWidth > 0 && LocatedRows.distinct(found).size() < found.size()) {
            throw Errors.server(
                    "21000",
                    "MERGE command cannot affect row a second time",
                    "Ensure that not more than one source row matches any one target row.");
        }
        Map<MergeAction, HeldRows> rows = new HashMap<>();
        found.forEachBatch(batch -> {
            for (@Nullable String[] row : batch) {
                int action = Integer.parseInt(row[locatorWidth]);
                @Nullable String[] edit = edit(row, action);
                rows.computeIfAbsent(actions.get(action), unused -> found.derived(edit.length))
                        .add(edit);
            }
        });
        return rows;
    }

    /** A row of the query with only its locator and the values of its own action. */
    private @Nullable String[] edit(@Nullable String[] row, int action) {
        int firstValue = locatorWidth + 1;
        for (MergeAction earlier : actions.subList(0, action)) {
            firstValue += earlier.values().size();
        }
        int width = actions.get(action).values().size();
        @Nullable String[] edit = Arrays.copyOf(row, locatorWidth + width);
        System.arraycopy(row, firstValue, edit, locatorWidth, width);
        return edit;
    }
}
