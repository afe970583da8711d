package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Input;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A top SELECT cut in two after WHERE or after grouping. The nodes send some values; home runs the clauses that are
 * left, in which the expressions behind those values are replaced by staged columns.
 */
final class Remainder {
    private static final String NAME = "#";

    /** No name that a user could mean is hidden by these. */
    static final String LABEL = '"' + NAME + '"';

    private final Draft draft;
    private final Block top;
    private final Query query;
    private final Query.Select select;
    private final Map<Object, Integer> positions = new HashMap<>();
    private final List<String> items = new ArrayList<>();

    /** The text for home, with its replacements so far. */
    final Splice text;

    Remainder(Draft draft) {
        this.draft = draft;
        this.top = draft.top;
        this.query = (Query) top.tree();
        this.select = Objects.requireNonNull(top.select());
        this.text = draft.splice();
    }

    /** Whether all its columns, and every name that means one, are known, and no subquery would hide the staged ones. */
    static boolean isPossible(Block top) {
        return !top.isOpen()
                && !top.isUncertain()
                && top.children().stream()
                        .filter(child -> child.subquery() != null
                                && !top.isInInput(child.tree().span()))
                        .flatMap(child -> child.allRanges().stream())
                        .noneMatch(range -> range.label().equals(NAME))
                && top.outputs().stream().allMatch(output -> output.expr() != null || output.sql() != null);
    }

    static String column(int position) {
        return LABEL + ".\"#" + position + "\"";
    }

    static List<ColumnType> numbered(List<ColumnType> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i).named("#" + i))
                .toList();
    }

    /** Equal for two expressions of the top block that are the same but for spacing and how they name its columns. */
    static String signature(Draft draft, Expr expr) {
        return signature(draft, draft.top, expr);
    }

    /** The same for an expression of any block. */
    static String signature(Draft draft, Block block, Expr expr) {
        Map<Integer, Use> uses = new HashMap<>();
        Span span = expr.span();
        List<Token> tokens = draft.tokens(span);
        for (Use use : block.uses()) {
            if (use.var() != null && span.contains(use.expr().span())) {
                uses.put(use.expr().span().start(), use);
            }
        }
        StringBuilder signature = new StringBuilder();
        int done = 0;
        for (Token token : tokens) {
            Use use = uses.get(token.start());
            if (use != null) {
                signature.append(signature(draft, Objects.requireNonNull(use.var())));
                done = use.expr().span().end();
            } else if (token.start() >= done) {
                signature
                        .append(token.kind().ordinal())
                        .append(':')
                        .append(token.value())
                        .append('\0');
            }
        }
        return signature.toString();
    }

    /** A column that the binder could only guess is a new variable each time, so those go by range and name. */
    static String signature(Draft draft, Var var) {
        Range range = var.range();
        if (range != null) {
            return "range " + draft.top.ranges().indexOf(range) + " "
                    + range.vars().indexOf(var) + " " + var.name() + '\0';
        }
        int merged = draft.top.joins().stream()
                .flatMap(join -> join.merged().stream())
                .map(Input.Merged::var)
                .toList()
                .indexOf(var);
        return "merged " + merged + " " + var.name() + '\0';
    }

    /** Has the nodes send an expression, unless they already send one with this identity. Gives its position. */
    int send(Object identity, String sql) {
        return positions.computeIfAbsent(identity, unused -> {
            items.add(sql);
            return items.size() - 1;
        });
    }

    OptionalInt positionOf(Object identity) {
        Integer position = positions.get(identity);
        return position == null ? OptionalInt.empty() : OptionalInt.of(position);
    }

    /** The query for the nodes, up to its WHERE. */
    String onNodes() {
        return over(items);
    }

    /** A query with these items over the rows that pass WHERE. */
    String over(List<String> selected) {
        List<From> from = select.from();
        Expr where = select.where();
        return Ctes.ofTop(draft) + "SELECT " + String.join(", ", selected)
                + " FROM "
                + draft.text(
                        from.get(0).span().through(from.get(from.size() - 1).span()))
                + (where == null ? "" : " WHERE " + draft.text(where.span()));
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

    /**
     * The query for home.
     *
     * @param starred the staged position of each column that a star gives
     */
    String onHome(StagedTable rows, Map<Var, Integer> starred) throws SQLException {
        List<String> names = draft.planner.names(draft);
        StringJoiner selected = new StringJoiner(", ");
        for (int i = 0; i < names.size(); i++) {
            Output output = top.outputs().get(i);
            String value = output.expr() != null
                    ? text.text(output.expr().span())
                    : column(Objects.requireNonNull(starred.get(output.var())));
            selected.add(value + " AS " + Quote.name(names.get(i)));
        }
        StringJoiner sql = new StringJoiner(" ").add(Ctes.ofTop(draft) + "SELECT");
        if (select.distinct() != null) {
            sql.add(text.text(select.distinct().span()));
        }
        sql.add(selected + " FROM (" + rows.select() + ") AS " + LABEL);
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
            sql.add(draft.text(query.limit().span()));
        }
        return sql.toString();
    }
}
