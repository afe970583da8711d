package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.planner.keys.Anchors;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Tree;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What the planner knows about the relation that a write names, which may be a view. */
public final class WriteTargets {
    private WriteTargets() {}

    /**
     * The relation itself if it is a table, else the one table under its views. Empty if a view on the way reads anything
     * but exactly one relation. Whether it is updatable is not checked.
     */
    public static Optional<Relation> tableUnder(Relation relation, ShardMap map) throws SQLException {
        if (relation.view() == null) {
            return Optional.of(relation);
        }
        Relation under = bindView(relation, map).input() instanceof Range range ? range.relation() : null;
        return under == null ? Optional.empty() : tableUnder(under, map);
    }

    /**
     * The column whose value says which node a row belongs to: a table's shard key, or the column of a view of any
     * shape that carries one.
     */
    public static Optional<Relation.Key> keyOf(Relation relation, ShardMap map) throws SQLException {
        if (relation.view() == null) {
            return Optional.ofNullable(relation.key());
        }
        Block body = bindView(relation, map);
        List<Anchor<Integer>> anchors = new Anchors(new KeyFlow(body, false)).of(body);
        for (int i = 0; i < body.outputs().size(); i++) {
            int position = i;
            KeyKind kind = body.outputs().get(i).kind();
            if (kind != null
                    && anchors.stream().anyMatch(anchor -> anchor.keys().contains(position))) {
                return Optional.of(new Relation.Key(relation.columns().get(i).name(), i, kind));
            }
        }
        return Optional.empty();
    }

    /** Whether each node can compute its share of a view from its own rows, as writing to it on the nodes needs. */
    public static boolean isSelfContained(Relation view, ShardMap map) throws SQLException {
        Block body = bindView(view, map);
        return Obstacles.isSelfContained(body, new Anchors(new KeyFlow(body, true)));
    }

    /** The bound query of a view. Its spans are offsets into the view's SQL. */
    private static Block bindView(Relation view, ShardMap map) throws SQLException {
        Tree query = Source.canonical(Objects.requireNonNull(view.view()).sql()).tree();
        return Binder.bind(query, map, NameScope.QUALIFIED);
    }
}
