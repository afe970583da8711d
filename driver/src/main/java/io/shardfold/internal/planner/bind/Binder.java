package io.shardfold.internal.planner.bind;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns a parsed statement into {@link Block blocks}.
 *
 * <p>It does not validate: PostgreSQL does that. A name that cannot be resolved is left alone, and nothing is
 * concluded from it.
 */
public final class Binder {
    /** Each reference to a view or WITH entry is opened up, so their number can double at each level. */
    private static final int MAX_BLOCKS = 50_000;

    private final Tree statement;
    private final ShardMap map;
    private final NameScope names;
    private final IdentityHashMap<Relation.View, Source> views = new IdentityHashMap<>();
    private final Set<Long> openViews = new HashSet<>();
    private int blocks;

    private @Nullable Set<String> oidColumns;

    private Binder(Tree statement, ShardMap map, NameScope names) {
        this.statement = statement;
        this.map = map;
        this.names = names;
    }

    public static Block bind(Tree tree, ShardMap map, NameScope names) throws SQLException {
        return new Binder(tree, map, names).bind(tree, Block.Role.TOP, null, Scope.EMPTY);
    }

    Block bind(Tree tree, Block.Role role, @Nullable Block parent, Scope outer) throws SQLException {
        return fill(new Block(tree, role, parent), outer);
    }

    Block bindInstance(Cte cte, Block.Role role, Block parent) throws SQLException {
        Block block = new Block(cte.syntax().body(), role, parent);
        block.cte = cte;
        cte.binding = block;
        fill(block, cte.scope);
        cte.binding = null;
        cte.instances().add(block);
        return block;
    }

    private Block fill(Block block, Scope outer) throws SQLException {
        if (++blocks > MAX_BLOCKS) {
            throw Errors.server(
                    "54001",
                    "statement is too complex: with its views and WITH entries opened up, it has more than %d subqueries"
                            .formatted(MAX_BLOCKS),
                    "Split it into several statements.");
        }
        Scope scope = declare(block, outer);
        for (Cte cte : block.ctes) {
            if (cte.syntax().body() instanceof Write) {
                bindInstance(cte, Block.Role.WRITING_CTE, block);
            }
        }
        if (block.tree() instanceof Query query) {
            new QueryBinder(this, block, scope).bind(query);
        } else {
            new WriteBinder(this, block, scope).bind((Write) block.tree());
        }
        for (int i = block.ctes.size() - 1; i >= 0; i--) {
            if (block.ctes.get(i).instances().isEmpty()) {
                bindInstance(block.ctes.get(i), Block.Role.UNUSED_CTE, block);
            }
        }
        return block;
    }

    /** An entry sees those before it, or under RECURSIVE all of them. */
    private static Scope declare(Block block, Scope outer) {
        Query.With with = block.tree().with();
        if (with == null) {
            return outer;
        }
        Map<String, Cte> declared = new HashMap<>();
        for (Query.Cte syntax : with.ctes()) {
            Cte cte = new Cte(
                    with,
                    syntax,
                    new Scope(outer, null, List.of(), with.recursive() ? declared : Map.copyOf(declared)));
            declared.put(syntax.name(), cte);
            block.ctes.add(cte);
        }
        return new Scope(outer, null, List.of(), declared);
    }

    boolean namesTableOid() {
        return Walk.all(statement, Expr.Name.class).stream()
                .anyMatch(name -> name.parts().contains("tableoid"));
    }

    /** If the statement reads a catalog, the names that columns of a type like {@code regclass} have in any table. */
    Set<String> oidColumnsBesideCatalog() {
        if (oidColumns == null) {
            oidColumns = Walk.all(statement, From.Table.class).stream().noneMatch(From.Table::mayBeCatalog)
                    ? Set.of()
                    : map.relations().stream()
                            .flatMap(relation -> relation.columns().stream())
                            .filter(column -> ExprBinder.OID_TYPE
                                    .matcher(column.plainType())
                                    .matches())
                            .map(Column::name)
                            .collect(Collectors.toSet());
        }
        return oidColumns;
    }

    ShardMap map() {
        return map;
    }

    @Nullable
    Relation resolve(List<String> name, Block user) {
        return map.resolve(name, user.isInView() ? NameScope.QUALIFIED : names).orElse(null);
    }

    Block bindView(Relation relation, Relation.View view, Block user) throws SQLException {
        if (!openViews.add(relation.oid())) {
            throw Errors.server(
                    "42P17", "infinite recursion detected in rules for relation \"%s\"".formatted(relation.name()));
        }
        Tree query = views.computeIfAbsent(view, unused -> Source.canonical(view.sql()))
                .tree();
        Block body = bind(query, Block.Role.VIEW, user, Scope.EMPTY);
        openViews.remove(relation.oid());
        return body;
    }
}
