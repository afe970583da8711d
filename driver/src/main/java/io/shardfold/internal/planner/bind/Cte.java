package io.shardfold.internal.planner.bind;

import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of a WITH clause. Each reference to it is bound as a block of its own. */
public final class Cte {
    private final Query.With with;
    private final Query.Cte syntax;
    private final List<Block> instances = new ArrayList<>();

    /** What its query can name. */
    final Scope scope;

    /** The instance whose query is being bound, so that a reference now is a recursive one. */
    @Nullable
    Block binding;

    Cte(Query.With with, Query.Cte syntax, Scope scope) {
        this.with = with;
        this.syntax = syntax;
        this.scope = scope;
    }

    public Query.With with() {
        return with;
    }

    public Query.Cte syntax() {
        return syntax;
    }

    public List<Block> instances() {
        return instances;
    }
}
