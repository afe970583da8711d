package io.shardfold.internal.sql.tree;

import io.shardfold.internal.sql.lex.Span;
import org.jspecify.annotations.Nullable;

/** A parsed statement that reads or writes rows. */
public sealed interface Tree permits Query, Write {
    /** The whole statement, its WITH clause included, without parentheses around it. */
    Span span();

    Query.@Nullable With with();
}
