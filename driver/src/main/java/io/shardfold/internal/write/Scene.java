package io.shardfold.internal.write;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that a plan is made from. */
record Scene(Source source, ShardMap map, NameScope scope) {
    String text(Span span) {
        return span.in(source.canonical());
    }

    /** An expression in parentheses, which can stand anywhere. */
    String text(Expr expr) {
        return "(" + text(expr.span()) + ")";
    }

    /** The WITH clause and a space, or nothing. */
    String with(Write write) {
        Query.With with = write.with();
        return with == null ? "" : text(with.span()) + " ";
    }

    Stream<Token> tokens(Span span) {
        return source.tokens().stream().filter(token -> span.contains(token.span()));
    }

    Splice splice() {
        return new Splice(source.canonical());
    }

    Demands demands(@Nullable Object part) {
        return Demands.of(map, scope, part);
    }

    /** Whether a part of the tree neither writes nor calls anything volatile, so that it can be evaluated again. */
    boolean isRepeatable(Object part) {
        return Walk.all(part, Write.class).isEmpty() && !Demands.isVolatile(map, part);
    }

    boolean isRepeatable(Query.@Nullable With with) {
        return with == null || with.ctes().stream().allMatch(this::isRepeatable);
    }

    /** The statement with some edits, or the user's own if they change nothing. */
    Source edited(Splice text) {
        String edited = text.text();
        return edited.equals(source.canonical()) ? source : Source.canonical(edited);
    }
}
