package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Term;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Span;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's rule that grouping by a table's primary key also groups by its other columns. */
final class GroupedKeys {
    private GroupedKeys() {}

    static boolean hasPrimaryKey(Block block, @Nullable Range table) {
        Relation relation = table == null ? null : table.relation();
        if (table == null || relation == null) {
            return false;
        }
        List<@Nullable Var> grouped = block.groupKeys().stream().map(Term::var).toList();
        return relation.uniqueKeys().stream()
                .anyMatch(key ->
                        key.primary() && !key.columns().isEmpty() && grouped.containsAll(table.varsOf(key.columns())));
    }

    /** The columns that a block uses after WHERE and outside its aggregates. */
    static Set<Var> usedAfterGrouping(Block block) {
        Set<Var> vars = new LinkedHashSet<>();
        block.outputs().stream().map(Output::var).filter(Objects::nonNull).forEach(vars::add);
        for (Use use : block.uses()) {
            Span span = use.expr().span();
            if (use.var() != null
                    && !block.isInInput(span)
                    && block.aggregates().stream().noneMatch(call -> call.span().contains(span))) {
                vars.add(use.var());
            }
        }
        return vars;
    }
}
