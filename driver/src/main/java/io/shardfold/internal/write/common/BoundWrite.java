package io.shardfold.internal.write.common;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.analysis.WriteTargets;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.view.ViewLayer;
import io.shardfold.internal.write.view.ViewRules;
import io.shardfold.internal.write.view.ViewStack;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A write whose target has been looked up in the map and followed through its simple views. Plans are made from it.
 *
 * @param relation the table or view that the statement names
 * @param views those that the write passes through, down to what takes it
 * @param routedBy the column of the base that decides a row's node, if there is one
 */
public record BoundWrite(
        Source source,
        ShardMap map,
        NameScope scope,
        Write write,
        Relation relation,
        ViewStack views,
        Optional<KeyRouter> routedBy) {

    /** Empty if the target is unknown, or the write meets a view that can neither pass it on nor take it. */
    public static Optional<BoundWrite> of(Source source, ShardMap map, NameScope scope) throws SQLException {
        Write write = (Write) source.tree();
        Relation relation = map.resolve(write.target().name(), scope).orElse(null);
        if (relation == null) {
            return Optional.empty();
        }
        ViewStack views = ViewStack.of(map, relation, ViewRules.eventOf(write));
        if (!views.takesWrite()) {
            return Optional.empty();
        }
        Relation base = views.bottom();
        String unqualified = views.layers().isEmpty()
                ? source.canonical()
                : ViewRules.withoutSchema(source, write).text();
        if (!unqualified.equals(source.canonical())) {
            return of(Source.canonical(unqualified), map, scope);
        }
        // Only an INSERT is routed by the key column of a view that has a trigger or a rule.
        Optional<Relation.Key> key = write instanceof Write.Insert && base.placement() == Relation.Placement.SHARDED
                ? WriteTargets.keyOf(base, map)
                : Optional.ofNullable(base.key());
        List<Column> columns = base.columns();
        Optional<KeyRouter> router = key.map(found -> new KeyRouter(columns.get(found.position()), found.kind()));
        return Optional.of(new BoundWrite(source, map, scope, write, relation, views, router));
    }

    /** Outermost first. */
    public List<ViewLayer> layers() {
        return views.layers();
    }

    /** The table under the views, or a view whose INSTEAD OF trigger or rule takes the write. */
    public Relation base() {
        return views.bottom();
    }

    public KeyRouter router() {
        return routedBy.orElseThrow();
    }

    /** The shard key. */
    public Column key() {
        return router().column();
    }

    /** Null unless the expression is a literal or a parameter, perhaps under casts that leave a shard key as it is. */
    public @Nullable ConstantValue constant(Expr expr) {
        return ConstantKeys.value(expr, router().kind(), null)
                .map(value -> new ConstantValue(expr, value))
                .orElse(null);
    }

    public String text(Span span) {
        return span.in(source.canonical());
    }

    /** An expression in parentheses, which can stand anywhere. */
    public String text(Expr expr) {
        return "(" + text(expr.span()) + ")";
    }

    /** The WITH clause and a space, or nothing. */
    public String with() {
        Query.With with = write.with();
        return with == null ? "" : text(with.span()) + " ";
    }

    public Stream<Token> tokens(Span span) {
        return source.tokens().stream().filter(token -> span.contains(token.span()));
    }

    public Splice splice() {
        return new Splice(source.canonical());
    }

    public ExpressionNeeds needs(@Nullable Object part) {
        return ExpressionNeeds.of(map, scope, part);
    }

    /** Whether a part of the tree neither writes nor calls anything volatile, so that it can be evaluated again. */
    public boolean isRepeatable(Object part) {
        return Walk.all(part, Write.class).isEmpty() && !ExpressionNeeds.isVolatile(map, part);
    }

    public boolean isRepeatable(Query.@Nullable With with) {
        return with == null || with.ctes().stream().allMatch(this::isRepeatable);
    }

    /** The statement with some edits, or the user's own if they change nothing. */
    public Source edited(Splice text) {
        String edited = text.text();
        return edited.equals(source.canonical()) ? source : Source.canonical(edited);
    }

    /** The first time that a keyword occurs in a span. */
    public Span keyword(Span span, String word) {
        return tokens(span)
                .filter(token -> token.is(word))
                .findFirst()
                .orElseThrow()
                .span();
    }

    public boolean isShardedTable() {
        return base().key() != null;
    }

    /** Whether the base is a local or a reference table. */
    public boolean isHomeTable() {
        return base().key() == null && base().view() == null;
    }

    /** A query for the rows that the relation shows of some rows of the base, with some {@code carried} columns. */
    public String shown(String baseRows, List<String> carried) {
        String rows = baseRows;
        for (int depth = layers().size() - 1; depth >= 0; depth--) {
            rows = layers().get(depth).project(rows, carried)
                    + layers().get(depth).filter();
        }
        return rows;
    }

    /** The quoted name by which the statement refers to the relation. */
    public String label() {
        return Quote.name(write.target().label());
    }

    /** A column under that name. */
    public String qualified(String column) {
        return label() + "." + Quote.name(column);
    }

    /** The base under that name, for a statement that goes past the views. */
    public String baseAsLabel() {
        boolean only = layers().isEmpty()
                ? write.target().only()
                : layers().get(layers().size() - 1).from().only();
        return (only ? "ONLY " : "") + intoBase();
    }

    /** The same for an INSERT. An alias that is not needed would break references such as {@code public.t.c}. */
    public String intoBase() {
        return base().sqlName() + (layers().isEmpty() && write.target().alias() == null ? "" : " AS " + label());
    }

    /** The column of the base behind one of the relation, unless a view computes it. */
    public Optional<Column> baseColumn(String name) {
        return views.columnBelow(0, name).flatMap(base()::column);
    }

    /** The column of the base that an expression is, if it is a plain reference to the relation. */
    public Optional<Column> baseColumn(Expr expr) {
        if (expr instanceof Expr.Name name) {
            List<String> parts = name.parts();
            if (parts.size() == 1
                    || parts.get(parts.size() - 2).equals(write.target().label())) {
                return baseColumn(parts.get(parts.size() - 1));
            }
        }
        return Optional.empty();
    }

    /** The relation's name for a column of the base, unless a view hides it. */
    public Optional<String> visibleName(Column column) {
        if (layers().isEmpty()) {
            return Optional.of(column.name());
        }
        return relation.columnNames().stream()
                .filter(name -> leadsTo(0, name, column))
                .findFirst();
    }

    /** A column of the base with the default that an INSERT gives it, which is that of the outermost view to have one. */
    public Column forInsert(Column column) {
        for (int depth = 0; depth < layers().size(); depth++) {
            for (Column shown : layers().get(depth).view().columns()) {
                if (shown.defaultSql() != null && leadsTo(depth, shown.name(), column)) {
                    return new Column(
                            column.name(),
                            column.type(),
                            column.plainType(),
                            column.collation(),
                            column.notNull(),
                            shown.defaultSql(),
                            Column.Generation.NONE);
                }
            }
        }
        return column;
    }

    /** Whether one of its views has a default of its own for a column of the base. */
    public boolean overridesDefault(Column column) {
        return !forInsert(column).equals(column);
    }

    private boolean leadsTo(int depth, String name, Column column) {
        return views.columnBelow(depth, name).filter(column.name()::equals).isPresent();
    }
}
