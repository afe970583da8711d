package io.shardfold.internal.view;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.From;
import io.shardfold.internal.sql.Lexer;
import io.shardfold.internal.sql.Query;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Span;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.Token;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The parts of the user's statement, each ready for its place in ours. "Others" are the entries of FROM or USING. */
final class UserText {
    private final Relation view;
    private final Write write;
    private final Splice text;
    private final List<From> others;
    private final @Nullable Expr where;

    UserText(Relation view, Source source, Write write) {
        this.view = view;
        this.write = write;
        this.text = new Splice(source.canonical());
        if (write instanceof Write.Update update) {
            others = update.from();
            where = update.where();
        } else if (write instanceof Write.Delete delete) {
            others = delete.using();
            where = delete.where();
        } else {
            others = List.of();
            where = null;
        }
        // In our SQL the view's name is an alias, which has no schema.
        for (Expr.Name name : Walk.all(write, Expr.Name.class)) {
            List<String> parts = name.parts();
            if (parts.size() == 3 && parts.subList(0, 2).equals(List.of(view.schema(), view.name()))) {
                text.replace(name.span(), Quote.name(parts.get(1), parts.get(2)));
            }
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
        return where == null ? "true" : of(where);
    }

    /** To follow other entries of FROM. */
    String others() {
        return others.stream().map(from -> ", " + of(from.span())).collect(Collectors.joining());
    }

    /** Items of a select list that pass on the others' rows, for RETURNING to read. */
    List<String> packOthers() {
        return forEachLabel((label, column) -> "%s.*::record AS %s".formatted(label, column));
    }

    List<String> packedColumns() {
        return forEachLabel((label, column) -> column);
    }

    /** Entries, to follow others in FROM, that give those rows their names back. */
    String unpackOthers(String query) {
        return String.join("", forEachLabel((label, column) -> ", LATERAL (SELECT (%s.%s).*) AS %s"
                .formatted(query, column, label)));
    }

    /** The items of RETURNING, with a star that leaves out what we added to FROM. */
    String returning() throws SQLException {
        List<String> items = new ArrayList<>();
        for (Query.Item item : Objects.requireNonNull(write.returning()).items()) {
            if (!(item.expr() instanceof Expr.Star star && star.qualifier().isEmpty())) {
                items.add(of(item.span()));
            } else if (labels().size() == others.size() && others.stream().noneMatch(From.Join.class::isInstance)) {
                items.add(Quote.name(write.target().label()) + ".*");
                items.addAll(forEachLabel((label, column) -> label + ".*"));
            } else {
                throw ViewErrors.unsupported(
                        view, "RETURNING * over a join or a function in FROM or USING", "List the columns.");
            }
        }
        return String.join(", ", items);
    }

    private List<String> forEachLabel(BinaryOperator<String> sql) {
        List<String> labels = write.returning() == null ? List.of() : labels();
        return IntStream.range(0, labels.size())
                .mapToObj(i -> sql.apply(Quote.name(labels.get(i)), "shardfold_other_" + i))
                .toList();
    }

    /** A function is left out, since its result need not be a row. */
    private List<String> labels() {
        List<String> labels = new ArrayList<>();
        for (From other : others) {
            Walk.visit(other, part -> {
                if (part instanceof From.Table table) {
                    labels.add(table.label());
                } else if (part instanceof From from && from.alias() != null && !(from instanceof From.Functions)) {
                    labels.add(from.alias().name());
                }
                return part instanceof From.Join join && join.alias() == null;
            });
        }
        return labels;
    }
}
