package io.shardfold.internal.exec;

import io.shardfold.internal.core.CacheLimit;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.LiteralLookup;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the statements of one connection that have a {@link Shortcut}: hash the key, bind, execute. */
public final class Shortcuts {
    private static final int LONGEST = 10_000;

    /** {@code sent} is the statement itself, or for a plain one its form with parameters. */
    private record Known(Shortcut shortcut, Source sent) {}

    /** Is asked once for each statement under one map and scope. */
    public interface Finder {
        Optional<Shortcut> find(Request request) throws SQLException;
    }

    private final Session session;
    private final Finder finder;

    /** Prepared statements by identity, and plain ones by fingerprint. Empty for those that have none. */
    private final Map<Object, Optional<Known>> known = new HashMap<>();

    private final Edition edition = new Edition();

    public Shortcuts(Session session, Finder finder) {
        this.session = session;
        this.finder = finder;
    }

    /** Null if the statement must go the long way, as it does the first time. */
    @SuppressWarnings("OptionalAssignedToNull")
    public @Nullable Result run(Request request, ShardMap map) throws SQLException {
        Source source = request.source();
        if (!isCandidate(source) || !request.options().isDefault() || !session.keepsStatements()) {
            return null;
        }
        if (edition.advance(map, session.scope())) {
            known.clear();
        }
        Optional<Known> found = known.get(keyOf(source));
        if (found == null) {
            learn(request, map);
            return null;
        }
        if (found.isEmpty()) {
            return null;
        }
        Shortcut shortcut = found.get().shortcut;
        Node node = shortcut.node(map, request);
        if (node == null) {
            return null;
        }
        if (!source.prepared()) {
            return lookUp(node, source, found.get().sent);
        }
        if (shortcut.access() == Access.WRITE) {
            session.writesOneBucket();
        }
        return session.runKept(node, shortcut.access(), source, request.parameters(), false);
    }

    private static boolean isCandidate(Source source) {
        return (source.kind() == Source.Kind.QUERY
                        || (source.prepared() && source.kind().isWrite()))
                && source.text().length() <= LONGEST;
    }

    private static Object keyOf(Source source) {
        return source.prepared() ? source : source.fingerprint();
    }

    /**
     * Only under autocommit, where a failure leaves no trace: pgjdbc can then prepare again when a table has changed,
     * and a constant that its column rejects can be left to the user's own text to report.
     */
    private @Nullable Result lookUp(Node node, Source written, Source sent) throws SQLException {
        if (session.inTransaction() || written.canonical().indexOf('\\') >= 0) {
            return null;
        }
        try {
            return session.runKept(node, Access.READ, sent, LiteralLookup.parameters(written), true);
        } catch (SQLException e) {
            String state = String.valueOf(e.getSQLState());
            if (state.startsWith("22") || state.startsWith("42")) {
                return null;
            }
            throw e;
        }
    }

    private void learn(Request request, ShardMap map) throws SQLException {
        Source source = request.source();
        Optional<Shortcut> shortcut = finder.find(request);
        Optional<Source> sent = source.prepared() || shortcut.isEmpty()
                ? Optional.of(source)
                : LiteralLookup.withParameters(source, map, session.scope());
        CacheLimit.put(known, keyOf(source), shortcut.flatMap(found -> sent.map(text -> new Known(found, text))));
    }
}
