package io.shardfold.internal.planner.normalize;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.TableOids;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.ColumnNames;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A {@code ctid} tells a row only within its node: each node has a row (0,1). Where a statement that needs several
 * nodes compares addresses, the row's bucket is made part of the comparison.
 */
public final class RowAddresses {
    /** The driver's own SQL selects an address under this name, next to the row's key, and it is left as it is. */
    public static final String PLAIN = "shardfold_place";

    /** A tid that no other row of the table has. It spreads the bucket over bits that a table under 1 TB leaves unused. */
    private static final String CLUSTER_WIDE =
            " CAST('(' || CAST(%1$s[0] AS bigint) * 32 + %2$s / 128 || ',' || CAST(%1$s[1] AS int) + %2$s %% 128 * 512 || ')' AS tid) ";

    private static final String AS_POINT = " AS pg_catalog.text) AS pg_catalog.point))";

    private static final Set<String> ONE_VALUE = Set.of("=", "IS NULL", "IS NOT DISTINCT FROM");

    private final BoundStatement statement;
    private final Splice text;

    /** The uses that are still to be dealt with, by their place in the text. */
    private final Map<Span, Range> addresses = new LinkedHashMap<>();

    private RowAddresses(BoundStatement statement) {
        this.statement = statement;
        this.text = statement.splice();
    }

    /** For the user's own text only, since its output still has addresses, and so have the steps that lock rows. */
    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        RowAddresses rule = new RowAddresses(statement);
        TableOids.byName(statement, rule.text);
        for (Block block : statement.ownBlocks()) {
            for (Block.Use use : block.uses()) {
                Var var = use.var();
                Range table = var == null ? null : var.range();
                if (var != null
                        && table != null
                        && table.isSharded()
                        && var.column() == null
                        && var.name().equals("ctid")
                        && !isOnlyShown(use, block)
                        && !isClusterWide(use, statement)) {
                    rule.addresses.put(use.span(), table);
                }
            }
        }
        return statement.replan(rule.addresses.isEmpty() ? rule.text : rule.rewrite());
    }

    /** A WITH entry that writes is planned again as a statement of its own, with its addresses already rewritten. */
    private static boolean isClusterWide(Block.Use use, BoundStatement statement) {
        return statement.sql.canonical().startsWith(AS_POINT, use.span().end());
    }

    private static boolean isOnlyShown(Block.Use use, Block block) {
        boolean shown = block.parent() == null && !block.isAggregated() && block.distinct() == null;
        return block.outputs().stream()
                .anyMatch(output -> use.expr().equals(output.expr())
                        && (shown || output.name().equals(PLAIN)));
    }

    private Splice rewrite() throws SQLException {
        List<Expr> all = Walk.all(statement.top.tree(), Expr.class);
        List<Query.Item> selected = new ArrayList<>(TextEdits.selectedItems(statement.top.tree()));
        for (Write write : Walk.all(statement.top.tree(), Write.class)) {
            Write.Returning returning = write.returning();
            selected.addAll(returning == null ? List.of() : returning.items());
        }
        boolean anySelected = selected.stream().anyMatch(this::holdsAddress);
        for (Expr expr : all) {
            List<Range> tables = expr.operands().stream()
                    .map(operand -> addresses.get(operand.span()))
                    .filter(Objects::nonNull)
                    .toList();
            if (tables.isEmpty() || !(expr instanceof Expr.Operation || expr instanceof Expr.Subquery)) {
                continue;
            }
            if (tables.size() == 1 && (!anySelected || expr.operands().stream().anyMatch(Exprs::isClosed))) {
                keepPlain(expr, tables.get(0), all);
            } else if (expr instanceof Expr.Subquery test) {
                test(test);
            } else if (Exprs.is(expr, "=")
                    && tables.size() == 2
                    && tables.get(0).knownRelation().equals(tables.get(1).knownRelation())) {
                joinOnKey(expr, tables.get(0), tables.get(1));
            }
        }
        addresses.forEach((span, table) -> text.replace(
                span, CLUSTER_WIDE.formatted("(CAST(CAST(" + statement.text(span) + AS_POINT, bucket(table))));
        for (Query.Item item : selected) {
            if (item.alias() == null && ColumnNames.of(item).equals("ctid") && holdsAddress(item)) {
                text.insert(item.span().end(), " AS ctid ");
            }
        }
        return text;
    }

    private boolean holdsAddress(Query.Item item) {
        return addresses.keySet().stream().anyMatch(item.span()::contains);
    }

    /** An address from outside the statement names one row only if the row's shard key is tested beside it. */
    private void keepPlain(Expr comparison, Range table, List<Expr> all) throws SQLException {
        boolean withKey = all.stream()
                .filter(and -> Exprs.is(and, "AND") && and.operands().contains(comparison))
                .flatMap(and -> and.operands().stream())
                .filter(test -> test instanceof Expr.Operation operation && ONE_VALUE.contains(operation.operator()))
                .flatMap(test -> test.operands().stream())
                .anyMatch(operand -> table.block().uses().contains(new Block.Use(operand, table.key())));
        if (!withKey) {
            throw statement.context.refuse(
                    "a ctid of sharded table %s names a row on each node".formatted(table.title()),
                    "Also give the row's shard key, or use its primary key.");
        }
        comparison.operands().forEach(operand -> addresses.remove(operand.span()));
    }

    /** One row under two names has one shard key, and saying so lets the join stay on the nodes. */
    private void joinOnKey(Expr equality, Range left, Range right) {
        Column key = Objects.requireNonNull(Objects.requireNonNull(left.key()).column());
        Function<Range, String> place = key.notNull() ? Range::keySql : RowAddresses::bucket;
        text.replace(
                equality.span(),
                " (%s AND %s = %s) ".formatted(statement.text(equality), place.apply(left), place.apply(right)));
        equality.operands().forEach(operand -> addresses.remove(operand.span()));
    }

    /** {@code ctid IN (SELECT ctid ...)} keeps its plain addresses, by which a node finds rows without a scan. */
    private void test(Expr.Subquery test) {
        Expr left = test.left();
        if (left == null
                || !test.operator().equals("=")
                || !(test.query().body() instanceof Query.Select select)
                || select.items().size() != 1
                || select.groupBy() != null
                || select.distinct() != null) {
            return;
        }
        Span item = select.items().get(0).span();
        Range outer = addresses.get(left.span());
        Range inner = addresses.get(item);
        if (outer != null && inner != null && outer.knownRelation().equals(inner.knownRelation())) {
            text.replace(left.span(), " (%s, %s) ".formatted(statement.text(left), bucket(outer)));
            text.insert(item.end(), ", " + bucket(inner) + " ");
            addresses.remove(left.span());
            addresses.remove(item);
        }
    }

    private static String bucket(Range table) {
        return Objects.requireNonNull(table.knownRelation().key()).kind().bucketSql(table.keySql());
    }
}
