package io.shardfold.internal.write.merge;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    /** Locks the stored rows that it acts on. It computes no values, since those may draw from a sequence. */
    List<RowLocator> lock(WriteContext context) throws SQLException {
        return locate(context, locks);
    }

    /** The same without the locks. */
    List<RowLocator> find(WriteContext context) throws SQLException {
        return locate(context, "");
    }

    private List<RowLocator> locate(WriteContext context, String locking) throws SQLException {
        return locatorWidth == 0
                ? List.of()
                : context.read(context.rewritten(head + tail + locking)).stream()
                        .map(RowLocator::of)
                        .toList();
    }

    /** The rows of each action that has any, as {@code RowEdits} takes them. A stored row must be among the locked. */
    Map<MergeAction, List<@Nullable String[]>> run(WriteContext context, Set<RowLocator> locked) throws SQLException {
        List<@Nullable String[]> found = context.read(context.rewritten(head + values + tail)).stream()
                .filter(row -> locatorWidth == 0 || locked.contains(RowLocator.of(row)))
                .toList();
        if (locatorWidth > 0 && RowLocator.distinct(found).size() < found.size()) {
            throw Errors.server(
                    "21000",
                    "MERGE command cannot affect row a second time",
                    "Ensure that not more than one source row matches any one target row.");
        }
        Map<MergeAction, List<@Nullable String[]>> rows = new HashMap<>();
        int firstValue = locatorWidth + 1;
        for (int i = 0; i < actions.size(); i++) {
            int width = actions.get(i).values().size();
            List<@Nullable String[]> own = new ArrayList<>();
            for (@Nullable String[] row : found) {
                if (Integer.parseInt(row[locatorWidth]) == i) {
                    @Nullable String[] edit = Arrays.copyOf(row, locatorWidth + width);
                    System.arraycopy(row, firstValue, edit, locatorWidth, width);
                    own.add(edit);
                }
            }
            if (!own.isEmpty()) {
                rows.put(actions.get(i), own);
            }
            firstValue += width;
        }
        return rows;
    }
}
