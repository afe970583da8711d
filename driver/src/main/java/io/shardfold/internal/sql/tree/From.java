package io.shardfold.internal.sql.tree;

import io.shardfold.internal.sql.lex.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of FROM or USING. Its span covers LATERAL, its alias, and any parentheses around a join. */
public sealed interface From {
    Span span();

    @Nullable
    Alias alias();

    /** {@code [AS] name [(columns)]}, the word AS included in the span. Column definitions give their names. */
    record Alias(Span span, String name, List<String> columns) {}

    /**
     * A table, view or WITH entry. {@code nameSpan} covers ONLY, the name and a trailing star. {@code sample} has the
     * arguments and the seed of TABLESAMPLE.
     */
    record Table(
            Span span,
            Span nameSpan,
            List<String> name,
            boolean only,
            @Nullable Alias alias,
            @Nullable List<Expr> sample)
            implements From {
        /** The name by which columns refer to it. */
        public String label() {
            return alias == null ? name.get(name.size() - 1) : alias.name();
        }

        public boolean mayBeCatalog() {
            return name.get(name.size() - 1).startsWith("pg_");
        }
    }

    record Derived(
            Span span,
            boolean lateral,
            Query query,
            @Nullable Alias alias) implements From {}

    /** A function, or several under ROWS FROM. XMLTABLE and JSON_TABLE are calls over the expressions in them. */
    record Functions(
            Span span,
            List<Expr> calls,
            boolean ordinality,
            @Nullable Alias alias) implements From {}

    /** CROSS JOIN is an inner join without a condition. {@code usingAlias} is that of {@code USING (...) AS j}. */
    record Join(
            Span span,
            Kind kind,
            From left,
            From right,
            boolean natural,
            List<String> using,
            @Nullable String usingAlias,
            @Nullable Expr on,
            @Nullable Alias alias)
            implements From {
        public enum Kind {
            INNER,
            LEFT,
            RIGHT,
            FULL
        }
    }
}
