package io.shardfold.internal.view;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The parts of the user's statement, each ready for its place in ours.  */
final class UserText {
    private final Relation view;
    private final Write write;
    private final Splice text;
    private final Joined joined;
    private final @Nullable Expr where;

    UserText(Relation view, Source source, Write write) {
        this.view = view;
        this.write = write;
        this.text = ViewRules.withoutSchema(source, write);
        List<From> others = List.of();
        if (write instanceof Write.Update update) {
            others = update.from();
            where = update.where();
        } else if (write instanceof Write.Delete delete) {
            others = delete.using();
            where = delete.where();
        } else {
            where = null;
        }
        joined = new Joined(others, text, write.returning() != null);
    }

    String of(Span span) {
        return text.text(span);
    }

    String of(Expr expr) {
        return '(' + of(expr.span()) + ')';
    }

    /** The subscripts or fields after the name of a written column. They move to where the view is out of sight. */
    String suffix(Write.Target target) throws SQLException {
        if (!target.partial()) {
            return "";
        }
        String whole = of(target.span());
        List<Token> tokens = Lexer.lex(whole);
        if (IntStream.range(1, tokens.size())
                .anyMatch(i -> tokens.get(i).isName() && !tokens.get(i - 1).is("."))) {
            throw ViewErrors.unsupported(view, "assigning to a computed subscript", "Assign the whole array.");
        }
        return whole.substring(tokens.get(0).end());
    }

    /** The user's WITH clause with further entries, or nothing if there are none at all. */
    String with(List<String> more) {
        Query.With with = write.with();
        String ours = String.join(", ", more);
        if (with == null) {
            return more.isEmpty() ? "" : "WITH " + ours;
        }
        return of(with.span()) + (more.isEmpty() ? "" : ", " + ours);
    }

    String where() {
        return where == null ? "true" : of(where);
    }

    Joined joined() {
        return joined;
    }

    /** The items of RETURNING, with a star that leaves out what we added to FROM. */
    String returning() throws SQLException {
        List<String> items = new ArrayList<>();
        for (Query.Item item : Objects.requireNonNull(write.returning()).items()) {
            if (!(item.expr() instanceof Expr.Star star && star.qualifier().isEmpty())) {
                items.add(of(item.span()));
            } else {
                items.add(Quote.name(write.target().label()) + ".*");
                items.addAll(joined.stars()
                        .orElseThrow(() -> ViewErrors.unsupported(
                                view,
                                "RETURNING * over JOIN ... USING or a subquery without an alias",
                                "List the columns.")));
            }
        }
        return String.join(", ", items);
    }
}
