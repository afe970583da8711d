package io.shardfold.internal.session;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * A session's temporary views. They may read sharded tables, so a session that has any plans with a map of its own, which
 * holds them like other views.
 */
final class TemporaryViews {
    private static final String EDITION = SqlFile.read(TemporaryViews.class, "temporary-views.sql");

    private TemporaryViews() {}

    /** A value that differs whenever one of them does. */
    static String edition(Connection home) throws SQLException {
        return Rows.text(home, EDITION);
    }

    /**
     * A printed query with a schema before each temporary relation, so that it means the same in any statement. The server
     * qualifies all other relations but the catalogs, and any that has the name of a WITH entry around it.
     */
    static String qualify(String printed, Set<String> temporary) throws SQLException {
        Source source = Source.canonical(printed.substring(0, printed.lastIndexOf(';')));
        Splice text = new Splice(source.canonical());
        List<Query> queries = Walk.all(source.tree(), Query.class);
        for (From.Table table : Walk.all(source.tree(), From.Table.class)) {
            String first = table.name().get(0);
            boolean isTemporary = table.name().size() == 1
                    ? temporary.contains(first) && queries.stream().noneMatch(query -> hides(query, table))
                    : first.startsWith(NameScope.TEMPORARY);
            if (isTemporary) {
                String name = Quote.name(
                        NameScope.TEMPORARY, table.name().get(table.name().size() - 1));
                text.replace(table.nameSpan(), (table.only() ? " ONLY " : " ") + name + " ");
            }
        }
        return text.text() + ";";
    }

    private static boolean hides(Query query, From.Table table) {
        Query.With with = query.with();
        return with != null
                && query.span().contains(table.span())
                && with.ctes().stream()
                        .anyMatch(entry -> entry.name().equals(table.name().get(0)));
    }
}
