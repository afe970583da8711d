package io.shardfold.internal.write.joinview;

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
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The clauses of the user's write to a join view, each as text that is ready for its place in our statements. */
final class UserClauses {
    private final Relation view;
    private final Write write;
    private final Splice text;

    /**
     * The entries of FROM or USING that RETURNING can name. It is evaluated several steps after the search, so each of
     * their rows travels there as one value.
     */
    private final List<String> labels = new ArrayList<>();

    /** Whether {@code *} is something other than the columns of each of those in turn. */
    private boolean mergesColumns;

    UserClauses(Relation view, Source source, Write write) {
        this.view = view;
        this.write = write;
        this.text = ViewRules.withoutSchema(source, write);
        if (write.returning() != null) {
            write.joined().forEach(this::collectLabels);
        }
    }

    private void collectLabels(From from) {
        if (from.alias() != null) {
            labels.add(Quote.name(from.alias().name()));
        } else if (from instanceof From.Table table) {
            labels.add(Quote.name(table.label()));
        } else if (from instanceof From.Functions functions && functions.calls().get(0) instanceof Expr.Call call) {
            labels.add(Quote.name(call.function()));
        } else if (from instanceof From.Join join) {
            mergesColumns |= join.natural() || !join.using().isEmpty();
            collectLabels(join.left());
            collectLabels(join.right());
        } else {
            mergesColumns = true;
        }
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
        Expr where = write.where();
        return where == null ? "true" : of(where);
    }

    /** The entries of FROM or USING, to follow others, each with a copy that is a row even if a function gives a scalar. */
    String joined() {
        String copy = ", LATERAL (SELECT %2$s FROM (SELECT %1$s.*) AS %2$s) AS %2$s";
        return write.joined().stream().map(from -> ", " + of(from.span())).collect(Collectors.joining())
                + String.join("", eachJoined(copy));
    }

    /** The columns that hold those copies. */
    List<String> joinedRows() {
        return eachJoined("%2$s");
    }

    /** Entries, to follow a query with those columns in FROM, that give the rows their names back. */
    String unpackJoined(String query) {
        return String.join("", eachJoined(", LATERAL (SELECT (" + query + ".%2$s).*) AS %1$s"));
    }

    /** Fills a template with the label of each entry, and the column for its copy. */
    private List<String> eachJoined(String template) {
        return IntStream.range(0, labels.size())
                .mapToObj(i -> template.formatted(labels.get(i), "shardfold_joined_" + i))
                .toList();
    }

    /** The items of RETURNING, with a star that leaves out what we added to FROM. */
    String returning() throws SQLException {
        List<String> items = new ArrayList<>();
        for (Query.Item item : Objects.requireNonNull(write.returning()).items()) {
            if (!(item.expr() instanceof Expr.Star star && star.qualifier().isEmpty())) {
                items.add(of(item.span()));
            } else if (mergesColumns) {
                throw ViewErrors.unsupported(
                        view, "RETURNING * over JOIN ... USING or a subquery without an alias", "List the columns.");
            } else {
                items.add(Quote.name(write.target().label()) + ".*");
                items.addAll(eachJoined("%s.*"));
            }
        }
        return String.join(", ", items);
    }
}
