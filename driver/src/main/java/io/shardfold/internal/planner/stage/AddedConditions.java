package io.shardfold.internal.planner.stage;

import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Cte;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.keys.Filter;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Conditions to add to a statement, each where it tests a table's rows before any join pads them. */
final class AddedConditions {
    /**
     * Where conditions go: into a clause, or into a join of their own around a table. With neither, the block gets a WHERE
     * clause.
     */
    private record Place(
            Block block, @Nullable Expr clause, @Nullable Range table) {
        boolean startsAClause() {
            return clause == null && table == null;
        }
    }

    private final BoundStatement statement;
    private final Map<Place, List<String>> conditions = new LinkedHashMap<>();

    AddedConditions(BoundStatement statement) {
        this.statement = statement;
    }

    /** A join's alias would hide the table's label, and RETURNING can ask for keys that no table had. */
    static boolean hasPlaceFor(Range table) {
        Block block = table.block();
        return block.select() != null
                && hasTextOfItsOwn(block)
                && !block.hasAliasedJoin()
                && block.returnedTarget() == null;
    }

    /** Not in a view, nor in a WITH entry whose other readers may need other keys. */
    static boolean hasTextOfItsOwn(Block block) {
        return !block.isInView()
                && !block.isUncertain()
                && block.path().stream().noneMatch(step -> {
                    Cte cte = step.cte();
                    return step.isRecursive() || (cte != null && cte.instances().size() > 1);
                });
    }

    private static @Nullable Expr earlyOn(Range table) {
        for (Filter filter : Filter.allOf(table.block())) {
            From.Join syntax = filter.over() instanceof Input.Join join ? join.syntax() : null;
            if (syntax != null && syntax.on() != null && filter.appliesEarlyTo(table)) {
                return syntax.on();
            }
        }
        return null;
    }

    void add(Range table, String condition) {
        conditions.computeIfAbsent(placeFor(table), unused -> new ArrayList<>()).add(condition);
    }

    private static Place placeFor(Range table) {
        Block block = table.block();
        if (!table.isPaddedIn(block.input())) {
            return new Place(block, select(block).where(), null);
        }
        Expr on = earlyOn(table);
        return new Place(block, on, on == null ? table : null);
    }

    /** An edit takes in those made inside it and at its ends, so inner blocks come first, and a new clause last. */
    void applyTo(Splice text) {
        conditions.keySet().stream()
                .sorted(Comparator.comparingInt(
                                (Place place) -> -place.block.path().size())
                        .thenComparing(Place::startsAClause))
                .forEach(place -> edit(place, String.join(" AND ", conditions.getOrDefault(place, List.of())), text));
    }

    private void edit(Place place, String condition, Splice text) {
        Range table = place.table;
        if (table == null) {
            TextEdits.addCondition(place.clause, select(place.block).fromSpan().end(), condition, text);
            return;
        }
        // USING has no room for a condition, but a join to one row without columns has.
        Span span = table.syntax().span();
        String partner = statement.context.names().invent("beside " + table.label());
        text.replace(span, " (%s JOIN (SELECT) AS %s ON %s) ".formatted(text.text(span), partner, condition));
    }

    private static Query.Select select(Block block) {
        return Objects.requireNonNull(block.select());
    }
}
