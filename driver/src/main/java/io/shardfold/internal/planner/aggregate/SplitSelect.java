package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ExprSignatures;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The top SELECT cut in two, after WHERE or after grouping. The nodes send some values. Home runs the clauses that are
 * left, in which staged columns take the place of the expressions behind those values.
 */
final class SplitSelect {
    private final BoundStatement statement;
    private final Block top;
    private final Query query;
    private final NameAllocator names;
    private final Query.Select select;
    private final Map<String, Integer> positions = new HashMap<>();
    private final List<String> items = new ArrayList<>();

    /** The text for home, with its replacements so far. */
    final Splice text;

    final ExprSignatures signatures;

    SplitSelect(BoundStatement statement) {
        this.statement = statement;
        this.top = statement.top;
        this.query = (Query) top.tree();
        this.select = Objects.requireNonNull(top.select());
        this.text = statement.splice();
        this.names = statement.context.names();
        this.signatures = new ExprSignatures(statement, top);
    }

    /** Has the nodes send an expression, unless they already send one with this signature. Gives its position. */
    int send(String signature, String sql) {
        return positions.computeIfAbsent(signature, unused -> {
            items.add(sql);
            return items.size() - 1;
        });
    }

    /** The column in which home gets what was sent with this signature. */
    String column(String signature) {
        return names.column(Objects.requireNonNull(positions.get(signature)));
    }

    /** Has home read what was sent with this signature, in place of a part of the text. */
    void replace(Span span, String signature) {
        text.replace(span, " " + column(signature) + " ");
    }

    /** The query for the nodes, up to its WHERE. */
    String onNodes() {
        return over(items);
    }

    /** A query with these items over the rows that pass WHERE. */
    String over(List<String> selected) {

        Expr where = select.where();
        return WithClauses.ofTop(statement) + "SELECT " + String.join(", ", selected)
                + " FROM "
                + statement.text(select.fromSpan())
                + (where == null ? "" : " WHERE " + statement.text(where));
    }

    /** The expressions after WHERE that home must evaluate, GROUP BY apart. */
    List<Expr> laterExpressions() {
        List<Expr> later = new ArrayList<>();
        top.outputs().stream().map(Output::expr).filter(Objects::nonNull).forEach(later::add);
        if (select.having() != null) {
            later.add(select.having());
        }
        select.windows().values().forEach(window -> later.addAll(window.expressions()));
        Stream.concat(top.distinctKeys().stream(), top.sortKeys().stream())
                .filter(term -> term.output() < 0)
                .forEach(term -> later.add(term.written()));
        return later;
    }

    /** The query for home. */
    String onHome(StagedTable rows) throws SQLException {
        for (Block inner : top.children()) {
            if (inner.role() == Block.Role.SUBQUERY) {
                TextEdits.keepOutputNames(statement, inner.tree(), text);
            }
        }
        List<String> columnNames = statement.columnNames();
        StringJoiner selected = new StringJoiner(", ");
        for (int i = 0; i < columnNames.size(); i++) {
            Output output = top.outputs().get(i);
            String value = output.expr() != null ? text.text(output.expr().span()) : column(signatures.of(output));
            selected.add(value + " AS " + Quote.name(columnNames.get(i)));
        }
        StringJoiner sql = new StringJoiner(" ").add(WithClauses.ofTop(statement) + "SELECT");
        if (select.distinct() != null) {
            sql.add(text.text(select.distinct().span()));
        }
        sql.add(selected + " FROM " + rows.numbered(names));
        if (select.groupBy() != null) {
            sql.add(text.text(select.groupBy().span()));
        }
        if (select.having() != null) {
            sql.add("HAVING " + text.text(select.having().span()));
        }
        if (select.windowClause() != null) {
            sql.add(text.text(select.windowClause()));
        }
        if (!query.orderBy().isEmpty()) {
            sql.add(query.orderBy().stream()
                    .map(key -> text.text(key.span()))
                    .collect(Collectors.joining(", ", "ORDER BY ", "")));
        }
        if (query.limit() != null) {
            sql.add(statement.text(query.limit().span()));
        }
        return sql.toString();
    }
}
