package io.shardfold.internal.write.view;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.CheckOption;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.tree.From;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The way of a write down through simple views, as PostgreSQL would take it.
 *
 * @param layers the simple views that it passes, outermost first
 * @param bottom a table, a view whose INSTEAD OF trigger or rule takes the write, or a view that is not simple
 * @param takesWrite false for that last kind of view
 * @param open its query, unless it is a set operation or VALUES
 */
public record ViewStack(List<ViewLayer> layers, Relation bottom, boolean takesWrite, Optional<ViewLayer> open) {

    public static ViewStack of(ShardMap map, Relation target, Relation.Event event) throws SQLException {
        List<ViewLayer> layers = new ArrayList<>();
        Relation bottom = target;
        CheckOption check = CheckOption.NONE;
        while (bottom.view() != null && !bottom.triggers().contains(event)) {
            Optional<ViewLayer> layer = ViewLayer.of(map, bottom, check);
            if (layer.isEmpty()
                    || !layer.get().rowForRow()
                    || layer.get().below().isEmpty()) {
                return new ViewStack(List.copyOf(layers), bottom, false, layer);
            }
            layers.add(layer.get());
            check = layer.get().check();
            bottom = layer.get().below().orElseThrow();
        }
        return new ViewStack(List.copyOf(layers), bottom, true, Optional.empty());
    }

    /** Whether it ends at a join of sharded tables, which nothing in PostgreSQL would take the write for. */
    public boolean endsAtJoin() {
        return bottom.placement() == Relation.Placement.SHARDED
                && open.map(layer -> layer.select().from())
                        .filter(from -> from.size() > 1 || from.stream().anyMatch(From.Join.class::isInstance))
                        .isPresent();
    }

    /** The column of the bottom behind one of the view at some depth, unless a view computes it. */
    public Optional<String> columnBelow(int depth, String name) {
        Optional<String> reached = Optional.of(name);
        for (ViewLayer layer : layers.subList(depth, layers.size())) {
            reached = reached.flatMap(layer::columnBelow);
        }
        return reached;
    }
}
