package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.bind.ColumnNames;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Edits of a statement's text that several rewrites need. */
public final class TextEdits {
    private TextEdits() {}

    /** Replaces a table or view with something that is in no schema, and so turns {@code s.t.c} into {@code t.c}. */
    public static void replace(Range range, String replacement, Splice text) {
        text.replace(range.syntax().span(), " " + replacement + " ");
        range.mentions().stream()
                .filter(TextEdits::hasSchema)
                .forEach(mention -> relabel(mention, Quote.name(range.label()), text));
    }

    public static boolean hasSchema(Expr mention) {
        return mention instanceof Expr.Name name
                ? name.parts().size() > 2
                : ((Expr.Star) mention).qualifier().size() > 1;
    }

    public static void relabel(Expr mention, String label, Splice text) {
        String rest = ".*";
        if (mention instanceof Expr.Name name) {
            rest = name.parts().size() == 1
                    ? ""
                    : "." + Quote.name(name.parts().get(name.parts().size() - 1));
        }
        text.replace(mention.span(), " " + label + rest + " ");
    }

    /** Adds a condition to a WHERE or ON clause. If there is none, a WHERE clause starts at {@code otherwise}. */
    public static void addCondition(@Nullable Expr clause, int otherwise, String condition, Splice text) {
        if (clause == null) {
            text.insert(otherwise, " WHERE " + condition + " ");
        } else {
            text.replace(clause.span(), " (%s) AND %s ".formatted(text.text(clause.span()), condition));
        }
    }

    /** An output without an alias is named after its expression. Gives each edited one under a root its old name. */
    public static void keepOutputNames(BoundStatement statement, Object root, Splice text) {
        for (Query.Item item : selectedItems(root)) {
            String name = ColumnNames.of(item);
            boolean edited = !text.text(item.span()).equals(statement.text(item.span()));
            if (edited && item.alias() == null && !name.equals(ColumnNames.NONE) && !Exprs.is(item.expr(), ".*")) {
                text.insert(item.span().end(), " AS " + Quote.name(name) + " ");
            }
        }
    }

    /** The items of all select lists under a root. */
    public static List<Query.Item> selectedItems(Object root) {
        return Walk.all(root, Query.Select.class).stream()
                .flatMap(select -> select.items().stream())
                .toList();
    }
}
