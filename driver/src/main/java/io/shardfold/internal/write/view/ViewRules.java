package io.shardfold.internal.write.view;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** PostgreSQL's rules for a write to a view, for the rewrites that go past simple views and join views alike. */
public final class ViewRules {
    /** The SQL function behind {@link #checkOption}. */
    public static final String CHECK_OPTION = "shardfold.check_option";

    private ViewRules() {}

    /** The event whose INSTEAD OF trigger would take a write. MERGE counts as an UPDATE. */
    public static Relation.Event eventOf(Write write) {
        if (write instanceof Write.Insert) {
            return Relation.Event.INSERT;
        }
        return write instanceof Write.Delete ? Relation.Event.DELETE : Relation.Event.UPDATE;
    }

    /** PostgreSQL applies the policies of a view's owner, while its query written out gets those of the current role. */
    public static void refuseOtherPolicies(ShardMap map, Relation view, String role) throws SQLException {
        Relation.View definition = view.view();
        if (definition == null) {
            return;
        }
        boolean ownRights = definition.securityInvoker() || definition.owner().equals(role);
        for (From.Table table : Walk.all(Source.canonical(definition.sql()).tree(), From.Table.class)) {
            Optional<Relation> read = map.resolve(table.name(), NameScope.QUALIFIED);
            if (read.isEmpty()) {
                continue;
            }
            if (!ownRights && read.get().policies() != null) {
                throw Errors.refusal(
                        "this write cannot go through view \"%s\" under the row-level security of the view's owner"
                                .formatted(view.name()),
                        "Make it a security_invoker view, or write to its tables.");
            }
            refuseOtherPolicies(map, read.get(), role);
        }
    }

    /** An expression that is true if a written row meets a condition of the view, and otherwise fails the statement. */
    public static String checkOption(String condition, String view) {
        return "%s((%s) IS TRUE, %s)".formatted(CHECK_OPTION, condition, Quote.literal(view));
    }

    /** What comes to stand for the target is in no schema, so {@code s.v.c} must become {@code v.c}. */
    public static Splice withoutSchema(Source source, Write write) {
        Splice text = new Splice(source.canonical());
        for (Expr.Name name : Walk.all(write, Expr.Name.class)) {
            List<String> parts = name.parts();
            int view = parts.size() - 2;
            if (view > 0
                    && write.target().alias() == null
                    && parts.get(view).equals(write.target().label())) {
                text.replace(name.span(), Quote.name(parts.get(view), parts.get(view + 1)));
            }
        }
        return text;
    }
}
