package io.shardfold.internal.exec;

import io.shardfold.internal.core.CacheLimit;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the prepared statements of one connection that have a {@link Shortcut}: hash the key, bind, execute. */
public final class Shortcuts {
    private static final int LONGEST = 10_000;

    /** Is asked once for each statement under one map and scope. */
    public interface Finder {
        Optional<Shortcut> find(Request request) throws SQLException;
    }

    private final Session session;
    private final Finder finder;

    /** Prepared statements by identity. Empty for those that have none. */
    private final Map<Object, Optional<Shortcut>> known = new HashMap<>();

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
        Optional<Shortcut> found = known.get(source);
        if (found == null) {
            CacheLimit.put(known, source, finder.find(request));
            return null;
        }
        if (found.isEmpty()) {
            return null;
        }
        Shortcut shortcut = found.get();
        Node node = shortcut.node(map, request);
        if (node == null) {
            return null;
        }

        if (shortcut.access() == Access.WRITE) {
            session.writesOneBucket();
        }
        return session.runKept(node, shortcut.access(), source, request.parameters(), false);
    }

    private static boolean isCandidate(Source source) {
        return source.prepared()
                && (source.kind() == Source.Kind.QUERY || source.kind().isWrite())
                && source.text().length() <= LONGEST;
    }
}
