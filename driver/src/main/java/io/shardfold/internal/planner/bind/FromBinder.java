package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Binds the FROM clause of one block. */
final class FromBinder {
    /** Common functions that are known to return one column. */
    private static final Set<String> ONE_COLUMN =
            Set.of("generate_series", "generate_subscripts", "regexp_split_to_table");

    /** An input, and what it lets names see. The last entry stands for the whole. */
    record Bound(Input input, List<Scope.Entry> entries) {
        Scope.Entry whole() {
            return entries.get(entries.size() - 1);
        }
    }

    private final Binder binder;
    private final Block block;
    private final Scope outer;

    FromBinder(Binder binder, Block block, Scope outer) {
        this.binder = binder;
        this.block = block;
        this.outer = outer;
    }

    /** Joins each entry to the block's input, and returns what they let names see. */
    List<Scope.Entry> bindAll(List<From> list) throws SQLException {
        List<Scope.Entry> entries = new ArrayList<>();
        for (From from : list) {
            Bound bound = bind(from, List.copyOf(entries));
            entries.addAll(bound.entries);
            Input before = block.input;
            block.input = before == null
                    ? bound.input
                    : new Input.Join(From.Join.Kind.INNER, before, bound.input, List.of(), List.of(), null);
        }
        return entries;
    }

    /** {@code lateral} is what stands to the left. */
    Bound bind(From from, List<Scope.Entry> lateral) throws SQLException {
        if (from instanceof From.Join join) {
            return join(join, lateral);
        }
        Range range;
        if (from instanceof From.Table table) {
            Cte cte = table.name().size() == 1 ? outer.cte(table.name().get(0)) : null;
            range = cte == null ? relation(table) : cte(table, cte);
            range.cte = cte;
            new ExprBinder(binder, block, outer).bindAll(Objects.requireNonNullElse(table.sample(), List.of()));
        } else if (from instanceof From.Derived derived) {
            range = newRange(Range.Kind.QUERY, from, "", null);
            Scope scope = derived.lateral() ? outer.with(block, lateral) : outer;
            takeColumns(range, binder.bind(derived.query(), Block.Role.DERIVED, block, scope), List.of());
        } else {
            range = functions((From.Functions) from, lateral);
        }
        return new Bound(range, List.of(Scope.Entry.of(range)));
    }

    /** A table or view. A WITH entry does not hide the target of a write. */
    Range relation(From.Table table) throws SQLException {
        Relation relation = binder.resolve(table.name(), block);
        Relation.View view = relation == null || isOnlyForHome(relation) ? null : relation.view();
        Range range = newRange(view == null ? Range.Kind.TABLE : Range.Kind.QUERY, table, table.label(), relation);
        if (relation == null) {
            range.open = true;
            aliases(table).forEach(name -> range.add(name, null, null));
        } else if (view != null) {
            Block body = binder.bindView(relation, view, block);
            takeColumns(range, body, relation.columnNames());
        } else {
            for (Column column : relation.columns()) {
                range.add(nameAt(range, List.of(), column.name()), KeyTypes.of(relation, column), column);
            }
        }
        return range;
    }

    private Range cte(From.Table table, Cte cte) throws SQLException {

        Block recursion = cte.binding;
        if (recursion == null && cte.syntax().body() instanceof Query) {
            Range range = newRange(Range.Kind.QUERY, table, table.label(), null);
            takeColumns(
                    range,
                    binder.bindInstance(cte, Block.Role.CTE, block),
                    cte.syntax().columns());
            cte.syntax().addedColumns().forEach(name -> range.add(nameAt(range, List.of(), name), null, null));
            return range;
        }
        Range range = newRange(Range.Kind.WORK_TABLE, table, table.label(), null);
        Block shape = null;
        if (recursion != null) {
            recursion.recursive = true;
            block.dependOn(recursion);
            shape = recursion.branches.isEmpty() ? null : recursion.branches.get(0);
        } else if (!cte.instances().isEmpty()) {
            shape = cte.instances().get(0);
        }
        List<Output> outputs = shape == null ? List.of() : shape.outputs;
        outputs.forEach(output -> range.add(nameAt(range, cte.syntax().columns(), output.name()), null, null));
        range.open = shape == null
                || shape.open
                || !cte.syntax().addedColumns().isEmpty()
                || outputs.stream().anyMatch(output -> output.name().equals(OutputBinder.DOUBTFUL));
        return range;
    }

    private Range functions(From.Functions functions, List<Scope.Entry> lateral) throws SQLException {
        new ExprBinder(binder, block, outer.with(block, lateral)).bindAll(functions.calls());
        String function = ColumnNames.of(functions.calls().get(0));
        Range range = newRange(Range.Kind.FUNCTION, functions, function, null);
        boolean single = functions.calls().size() == 1;
        ShareLabel share = ShareLabel.of(range.label());
        if (single
                && function.equals("unnest")
                && (share != null || range.label().equals(Range.STAGE))) {
            addStageColumns(range, functions.calls().get(0).operands(), share);
        } else if (single && ONE_COLUMN.contains(function)) {
            range.add(nameAt(range, List.of(), range.label()), null, null);
        }
        range.open = range.vars().isEmpty();
        if (range.open) {
            aliases(functions).forEach(name -> range.add(name, null, null));
        } else if (functions.ordinality()) {
            range.add(nameAt(range, List.of(), "ordinality"), null, null);
        }
        return range;
    }

    /** A stage is read as {@code unnest(CAST($1 AS integer[]), ...)}, with one array for each column. */
    private static void addStageColumns(Range range, List<Expr> arrays, @Nullable ShareLabel share) {
        if (arrays.stream()
                .allMatch(array -> array instanceof Expr.Cast cast && cast.operand() instanceof Expr.Placeholder)) {
            for (Expr array : arrays) {
                Expr.Cast cast = (Expr.Cast) array;
                boolean isKey = share != null && share.key() == range.vars().size();
                KeyKind kind = share != null && isKey && !share.byKind()
                        ? null
                        : KeyTypes.of(cast.type().replace("[]", ""));
                range.stageParameters.add(((Expr.Placeholder) cast.operand()).number());
                Var column = range.add(nameAt(range, List.of(), range.label()), kind, null);
                range.shareKey = isKey ? column : range.shareKey;
            }
        }
    }

    private Range newRange(Range.Kind kind, From from, String name, @Nullable Relation relation) {
        From.Alias alias = from.alias();
        Range range = new Range(block, kind, from, alias == null ? name : alias.name(), relation);
        block.ranges.add(range);
        return range;
    }

    /** Gives a range the columns of its query, under the names that the view or WITH entry declares. */
    private static void takeColumns(Range range, Block body, List<String> declared) {
        range.body = body;
        body.seenAs = range;
        body.outputs.forEach(output -> range.add(nameAt(range, declared, output.name()), output.kind(), null));
        while (range.vars().size()
                < Math.max(declared.size(), aliases(range.syntax()).size())) {
            range.add(nameAt(range, declared, OutputBinder.DOUBTFUL), null, null);
        }
        range.open = body.open && !range.isView();
    }

    /** The name of the range's next column. */
    private static String nameAt(Range range, List<String> declared, String own) {
        int position = range.vars().size();
        List<String> aliases = aliases(range.syntax());
        if (position < aliases.size()) {
            return aliases.get(position);
        }
        return position < declared.size() ? declared.get(position) : own;
    }

    private static List<String> aliases(From from) {
        From.Alias alias = from.alias();
        return alias == null ? List.of() : alias.columns();
    }

    private Bound join(From.Join syntax, List<Scope.Entry> lateral) throws SQLException {
        Bound left = bind(syntax.left(), lateral);
        Bound right = bind(syntax.right(), concat(lateral, left.entries));
        List<Scope.Entry> sides = concat(left.entries, right.entries);
        List<Condition> conditions =
                new ArrayList<>(new ExprBinder(binder, block, outer.with(block, sides)).conditions(syntax.on()));
        List<Input.Merged> merged = new ArrayList<>();
        List<Scope.Field> common = new ArrayList<>();
        List<String> using = syntax.natural() ? commonNames(left.whole(), right.whole()) : syntax.using();
        for (String name : using) {
            Var first = usingColumn(left.whole(), name);
            Var second = usingColumn(right.whole(), name);
            conditions.add(new Condition(null, List.of(new Condition.Equality(first, second))));
            common.add(new Scope.Field(name, merge(syntax.kind(), first, second, merged)));
        }
        Input.Join join = new Input.Join(syntax.kind(), left.input, right.input, conditions, merged, syntax);
        block.joins.add(join);

        List<Scope.Field> fields = new ArrayList<>(common);
        concat(left.whole().fields(), right.whole().fields()).stream()
                .filter(field -> !using.contains(field.name()))
                .forEach(fields::add);
        boolean unnamed = left.whole().unnamed() || right.whole().unnamed();
        if (syntax.natural() && unnamed) {
            join.ranges().forEach(range -> range.starred = true);
            block.uncertain = true;
            fields.replaceAll(field -> new Scope.Field(field.name(), new Var(block, null, field.name(), null, null)));
        }
        From.Alias alias = syntax.alias();
        if (alias != null) {
            return new Bound(join, List.of(aliased(alias, fields, join, unnamed)));
        }
        List<Scope.Entry> entries =
                new ArrayList<>(sides.stream().map(Scope.Entry::qualifiedOnly).toList());
        if (syntax.usingAlias() != null) {
            entries.add(new Scope.Entry(syntax.usingAlias(), common, join.ranges(), false, false));
        }
        entries.add(new Scope.Entry(null, fields, join.ranges(), true, unnamed));
        return new Bound(join, entries);
    }

    private Scope.Entry aliased(From.Alias alias, List<Scope.Field> fields, Input.Join join, boolean unnamed) {
        if (alias.columns().isEmpty()) {
            return new Scope.Entry(alias.name(), fields, join.ranges(), true, unnamed);
        }
        // Names go by position, so every column must stay where it is.
        join.ranges().forEach(range -> range.starred = true);
        List<Scope.Field> renamed = new ArrayList<>();
        for (int i = 0; i < (unnamed ? alias.columns().size() : fields.size()); i++) {
            String name = i < alias.columns().size()
                    ? alias.columns().get(i)
                    : fields.get(i).name();
            renamed.add(new Scope.Field(
                    name,
                    unnamed
                            ? new Var(block, null, name, null, null)
                            : fields.get(i).var()));
        }
        return new Scope.Entry(alias.name(), renamed, join.ranges(), true, unnamed);
    }

    private static List<String> commonNames(Scope.Entry left, Scope.Entry right) {
        return left.fields().stream()
                .map(Scope.Field::name)
                .filter(name -> !name.equals(OutputBinder.DOUBTFUL) && right.find(name) != null)
                .toList();
    }

    private Var usingColumn(Scope.Entry side, String name) {
        Var found = side.find(name);
        Var var = found != null ? found : side.guess(block, name);
        Scope.use(var);
        return var;
    }

    /** The merged column is that of the side that always has a row, unless it may take another type from the other. */
    private Var merge(From.Join.Kind kind, Var left, Var right, List<Input.Merged> merged) {
        Var kept = kind == From.Join.Kind.RIGHT ? right : left;
        boolean full = kind == From.Join.Kind.FULL;
        boolean sameKind = left.kind() == right.kind();
        if (!full && sameKind && left.type() != null && Objects.equals(left.type(), right.type())) {
            return kept;
        }
        Var var = new Var(block, null, left.name(), sameKind ? left.kind() : null, null);
        if (!full) {
            var.sides = kind == From.Join.Kind.INNER ? List.of(left, right) : List.of(kept);
        }
        if (sameKind) {
            merged.add(full ? new Input.Merged(var, left, right) : new Input.Merged(var, kept, kept));
        }
        return var;
    }

    static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** A view that calls a function of sharded tables must be looked into, wherever its own tables are. */
    private boolean isOnlyForHome(Relation relation) {
        return relation.placement() == Relation.Placement.LOCAL
                && (relation.view() == null
                        || binder.map().code().ofRead(relation.oid()).sharded().isEmpty());
    }
}
