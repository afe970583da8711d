package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.session.Snapshots;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A query with the statements that its {@link Snapshots} put around it, all for one round trip.
 *
 * @param before how many statements come ahead of the one that gives the query's rows
 * @param reusable whether it may stay prepared on the server
 */
record EnvelopedQuery(Request request, String prefix, String suffix, int before, boolean reusable) {
    static EnvelopedQuery of(Request query, Connection server) throws SQLException {
        Snapshots.Envelope envelope =
                query.snapshots() == null ? null : query.snapshots().envelopeFor(server);
        if (envelope == null) {
            return new EnvelopedQuery(query, "", "", 0, true);
        }
        String prefix = envelope.leavesGate() ? Snapshots.LEAVE + ";" : "";
        int before = envelope.leavesGate() ? 1 : 0;
        if (envelope.pin() == null) {
            boolean ends = envelope.isLast() && query.options().fetchSize() == 0;
            return new EnvelopedQuery(query, prefix, ends ? "\n;COMMIT" : "", before, true);
        }
        long most = query.options().maxRows();
        String suffix = "; MOVE %s; FETCH %s FROM shardfold_step; CLOSE shardfold_step%s"
                .formatted(
                        envelope.pin(), most == 0 ? "ALL" : most, envelope.isLast() ? "; CLOSE " + envelope.pin() : "");
        return new EnvelopedQuery(handingOver(query), prefix, suffix, before + 2, false);
    }

    /** Whether a query can run through a pin, which only reads. */
    static boolean takesPin(Source query) throws SQLException {
        return query.kind() == Source.Kind.QUERY
                && Walk.all(query.tree(), Tree.class).stream()
                        .allMatch(part ->
                                part instanceof Query plain && plain.locks().isEmpty());
    }

    /** The statement that gives a pin the query's text. A pin takes no parameters, so the server writes them into it. */
    private static Request handingOver(Request query) throws SQLException {
        Source source = query.source();
        List<Integer> slots =
                IntStream.rangeClosed(1, source.parameterCount()).boxed().toList();
        Splice text = new Splice(source.canonical());
        for (Token token : source.tokens()) {
            if (token.kind() == Token.Kind.PARAMETER) {
                text.replace(token.span(), " \0" + token.value() + "$s ");
            }
        }
        if (!slots.isEmpty()) {
            // A constant would give its column the name of its type.
            Walk.all(source.tree(), Query.class).stream()
                    .flatMap(part ->
                            part.body() instanceof Query.Select select ? select.items().stream() : Stream.empty())
                    .filter(item -> item.alias() == null && item.expr() instanceof Expr.Placeholder)
                    .forEach(item -> text.insert(item.span().end(), " AS \"?column?\" "));
        }
        Set<Integer> used = Set.copyOf(source.slots());
        int format = query.parameters().size() + 1;
        String sql =
                "SELECT WHERE pg_catalog.set_config('shardfold.step', pg_catalog.format($%d, VARIADIC ARRAY[%s]::text[]), true) IS NULL"
                        .formatted(
                                format,
                                SqlText.list(
                                        slots,
                                        slot -> used.contains(slot)
                                                ? "shardfold.literal(COALESCE($" + slot + "))"
                                                : "NULL"));
        return query.with(Source.canonical(sql))
                .withParameters(
                        format,
                        List.of(new Parameter.Untyped(
                                text.text().replace("%", "%%").replace('\0', '%'))));
    }
}
