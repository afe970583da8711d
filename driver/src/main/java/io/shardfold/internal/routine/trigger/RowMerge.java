package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** A MERGE, as one UPDATE, DELETE or INSERT for each clause. All of them read their rows before any of them writes. */
final class RowMerge extends RowWrite {
    private final Write.Merge merge;

    RowMerge(Tools tools, Request request) throws SQLException {
        super(tools, request);
        this.merge = (Write.Merge) write;
    }

    /** Each clause reads the source again. Where a policy hides a row from an UPDATE, MERGE fails. */
    static boolean canRun(BoundWrite bound) {
        Write.Merge merge = (Write.Merge) bound.write();
        return merge.returning() == null
                && bound.relation().view() == null
                && bound.base().policies() == null
                && bound.isRepeatable(merge.with())
                && bound.isRepeatable(merge.source())
                && bound.isRepeatable(merge.on())
                && merge.clauses().stream()
                        .allMatch(when -> when.match() != Write.When.Match.NOT_MATCHED_BY_SOURCE
                                && (when.condition() == null || bound.isRepeatable(when.condition()))
                                && bound.tokens(when.span()).noneMatch(token -> token.is("overriding")));
    }

    /** If the matches change meanwhile, a source row could have met two clauses or none. */
    @Override
    Writing read() throws SQLException {
        List<Write.When> acting = merge.clauses().stream()
                .filter(when -> when.action() != Write.When.Action.NOTHING)
                .sorted(Comparator.comparing(when -> when.action() == Write.When.Action.INSERT))
                .toList();
        while (true) {
            long matches = acting.size() > 1 ? lockMatches() : 0;
            Set<String> changed = new HashSet<>();
            Map<RowWrite, Writing> parts = new LinkedHashMap<>();
            for (Write.When when : acting) {
                RowWrite part = when.action() == Write.When.Action.INSERT
                        ? new RowInsert(tools(), query(insert(when)))
                        : new RowUpdate(tools(), query(change(when)), changed);
                parts.put(part, part.read());
            }
            if (acting.size() <= 1 || matches == lockMatches()) {
                return () -> {
                    for (Map.Entry<RowWrite, Writing> part : parts.entrySet()) {
                        part.getValue().run();
                        adopt(part.getKey());
                    }
                };
            }
        }
    }

    private long lockMatches() throws SQLException {
        boolean updates = merge.clauses().stream().anyMatch(when -> when.action() == Write.When.Action.UPDATE);
        return sql.hold(
                        query("%sSELECT 1 FROM %s, %s WHERE %s%s"
                                .formatted(
                                        with(),
                                        text(merge.target().span()),
                                        text(merge.source().span()),
                                        bound.text(merge.on()),
                                        updates ? " FOR NO KEY UPDATE OF " + label() : "")),
                        calls.budget)
                .size();
    }

    private String change(Write.When when) {
        String target = text(merge.target().span());
        String head = when.action() == Write.When.Action.DELETE
                ? "DELETE FROM %s USING".formatted(target)
                : "UPDATE %s SET %s FROM"
                        .formatted(target, SqlText.list(when.assignments(), each -> text(each.span())));
        return "%s%s %s WHERE %s AND %s"
                .formatted(with(), head, text(merge.source().span()), bound.text(merge.on()), isChosen(when));
    }

    private String insert(Write.When when) {
        StringJoiner columns = new StringJoiner(", ", " (", ")").setEmptyValue("");
        StringJoiner values = new StringJoiner(", ");
        for (int i = 0; i < when.values().size(); i++) {
            if (!(when.values().get(i) instanceof Expr.Default)) {
                columns.add(
                        when.columns().isEmpty()
                                ? Quote.name(table.columnNames().get(i))
                                : text(when.columns().get(i).span()));
                values.add(text(when.values().get(i).span()));
            }
        }
        return "%sINSERT INTO %s%s SELECT %s FROM %s WHERE NOT EXISTS (SELECT FROM %s WHERE %s) AND %s"
                .formatted(
                        with(),
                        table.sqlName(),
                        columns,
                        values,
                        text(merge.source().span()),
                        text(merge.target().span()),
                        bound.text(merge.on()),
                        isChosen(when));
    }

    /** SQL for whether this is the first clause of its kind whose condition holds. */
    private String isChosen(Write.When clause) {
        return merge.clauses().stream()
                .filter(when -> when.match() == clause.match())
                .map(when -> "WHEN %s THEN %b"
                        .formatted(
                                when.condition() == null ? "true" : bound.text(when.condition()), when.equals(clause)))
                .collect(Collectors.joining(" ", "CASE ", " END"));
    }

    @Override
    Result ofNoRows() {
        return Result.ofCount(0);
    }
}
