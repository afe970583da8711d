package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a name can mean at one place in a statement.
 *
 * @param block the block that the entries belong to; null above the top
 */
record Scope(@Nullable Scope outer, @Nullable Block block, List<Entry> entries, Map<String, Cte> ctes) {

    static final Scope EMPTY = new Scope(null, null, List.of(), Map.of());

    record Field(String name, Var var) {}

    /**
     * A range or a join, as names see it.
     *
     * @param label what qualifies its columns; a join has none without an alias
     * @param bare whether its columns can be named without the label, which a join around it takes over
     * @param unnamed whether it may have further columns, or other names for these
     */
    record Entry(@Nullable String label, List<Field> fields, List<Range> ranges, boolean bare, boolean unnamed) {
        static Entry of(Range range) {
            List<Field> fields =
                    range.vars().stream().map(var -> new Field(var.name(), var)).toList();
            boolean doubtful = range.body != null
                    && range.body.outputs.stream()
                            .anyMatch(output -> output.name().equals(OutputBinder.DOUBTFUL));
            return new Entry(range.label(), fields, List.of(range), true, range.open || doubtful);
        }

        Entry qualifiedOnly() {
            return new Entry(label, fields, ranges, false, unnamed);
        }

        /** A join has no system columns. */
        boolean isTable() {
            return ranges.size() == 1 && ranges.get(0).kind() == Range.Kind.TABLE;
        }

        /** Only a table or view without an alias answers to a schema, and its namesake in another schema does not. */
        boolean answersTo(List<String> qualifier) {
            boolean sameLabel = qualifier.get(qualifier.size() - 1).equals(label);
            if (!sameLabel || qualifier.size() == 1) {
                return sameLabel;
            }
            Range range = ranges.get(0);
            if (ranges.size() > 1
                    || range.cte() != null
                    || !(range.syntax() instanceof From.Table table)
                    || table.alias() != null) {
                return false;
            }
            String schema = qualifier.get(qualifier.size() - 2);
            Relation relation = range.relation();
            return relation != null
                    ? relation.schema().equals(schema)
                    : table.name().size() == 1 || table.name().contains(schema);
        }

        boolean isOpen() {
            return ranges.stream().anyMatch(Range::isOpen);
        }

        @Nullable
        Var find(String name) {
            return fields.stream()
                    .filter(field -> field.name.equals(name))
                    .map(Field::var)
                    .findFirst()
                    .orElse(null);
        }

        /** A column that is not among the fields, of which nothing is known. */
        Var guess(Block block, String name) {
            ranges.forEach(range -> range.use(name));
            return new Var(block, ranges.size() == 1 ? ranges.get(0) : null, name, null, null);
        }

        void useWholeRow() {
            for (Range range : ranges) {
                range.starred = true;
                range.wholeRow |= ranges.size() == 1;
            }
        }
    }

    Scope with(Block owner, List<Entry> visible) {
        return new Scope(this, owner, visible, Map.of());
    }

    @Nullable
    Cte cte(String name) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            Cte cte = scope.ctes.get(name);
            if (cte != null) {
                return cte;
            }
        }
        return null;
    }

    /** Whether any entry, at this level or further out, may have a column of this name. */
    boolean mayHaveField(String name) {
        return entries.stream().anyMatch(entry -> entry.unnamed || entry.find(name) != null)
                || (outer != null && outer.mayHaveField(name));
    }

    boolean isUnnamed() {
        return entries.stream().anyMatch(Entry::unnamed);
    }

    /** Resolves a name in the text of {@code user}, and notes the use with the block that it belongs to. */
    void resolve(Expr.Name name, Block user) {
        List<String> parts = name.parts();
        String last = parts.get(parts.size() - 1);
        if (parts.size() == 1) {
            resolveBare(name, last, user);
            return;
        }
        Found found = labelled(parts.subList(0, parts.size() - 1), name);
        if (found != null) {
            Var var = found.entry.find(last);
            if (var == null && !found.entry.unnamed && !Column.isSystem(last)) {
                // t.f is the call f(t).
                found.entry.useWholeRow();
            }
            note(name, var != null ? var : found.entry.guess(found.block, last), found.block, user);
        }
    }

    /**
     * A range with unknown columns may have the name. If a level further out has it too, there is no telling which
     * is meant, so both count as used and nothing is concluded from the name.
     */
    private void resolveBare(Expr.Name name, String column, Block user) {
        List<Var> candidates = new ArrayList<>();
        boolean found = false;
        for (Scope scope = this; scope != null && !found; scope = scope.outer) {
            Var var = scope.column(column);
            found = var != null;
            if (var != null) {
                candidates.add(var);
            } else {
                Optional<Var> guessed = scope.guess(column);
                guessed.ifPresent(candidates::add);
                found = Column.isSystem(column)
                        && guessed.map(Var::range).filter(Range::isSharded).isPresent();
            }
        }
        Found row = found ? null : labelled(List.of(column), name);
        if (row != null) {
            row.entry.useWholeRow();
            row.block.uncertain |= !candidates.isEmpty();
            row.block.uses.add(new Block.Use(name, null));
            user.dependOn(row.block);
        } else if (candidates.size() == 1) {
            note(name, candidates.get(0), candidates.get(0).block(), user);
            return;
        }
        for (Var candidate : candidates) {
            use(candidate);
            candidate.block().uncertain = true;
            user.dependOn(candidate.block());
        }
    }

    private Optional<Var> guess(String column) {
        List<Range> possible = entries.stream()
                .filter(entry -> entry.bare && (entry.unnamed || (Column.isSystem(column) && entry.isTable())))
                .flatMap(entry -> entry.ranges.stream())
                .toList();
        return block == null || possible.isEmpty()
                ? Optional.empty()
                : Optional.of(new Entry(null, List.of(), possible, true, true).guess(block, column));
    }

    /** The column of this name that this level certainly has. */
    @Nullable
    Var column(String name) {
        return entries.stream()
                .filter(Entry::bare)
                .map(entry -> entry.find(name))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    record Found(Block block, Entry entry) {}

    /** The entry that a qualifier means. If that is a range, it notes the name or star as a mention of itself. */
    @Nullable
    Found labelled(List<String> qualifier, Expr mention) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            for (Entry entry : scope.entries) {
                if (entry.answersTo(qualifier) && scope.block != null) {
                    if (entry.ranges.size() == 1 && entry.ranges.get(0).label().equals(entry.label)) {
                        entry.ranges.get(0).mentions.add(mention);
                    }
                    return new Found(scope.block, entry);
                }
            }
        }
        return null;
    }

    private static void note(Expr.Name name, Var var, Block owner, Block user) {
        use(var);
        user.resolved.put(name, var);
        owner.uses.add(new Block.Use(name, var));
        user.dependOn(owner);
    }

    static void use(Var var) {
        Range range = var.range();
        if (range != null) {
            range.use(var.name());
        }
    }
}
