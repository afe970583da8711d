package io.shardfold.internal.session;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One {@code now()} for a transaction, though it begins on each server at another moment. One server keeps the time, and
 * runs statements as they are. It is asked for the time only when a statement that reads the clock reaches another.
 *
 * <p>The keeper is the server that was used first. But home's stored code is the user's own, and cannot be made to read
 * another's time. So home is the keeper if such code is the first to read the clock, or may read it later.
 */
public final class Clock {
    /** How a statement may read the clock. Each includes those before it. */
    public enum Use {
        NONE,
        IN_TEXT,
        IN_STORED_CODE
    }

    private record Reading(@Nullable Link keeper, String time, String sealed) {}

    /** What one transaction has settled. */
    static final class Agreement {
        private final Node keeper;
        private final Set<Link> told = ConcurrentHashMap.newKeySet();
        private @Nullable Reading reading;

        private Agreement(Node keeper, @Nullable Reading reading) {
            this.keeper = keeper;
            this.reading = reading;
        }

        boolean isHomes() {
            return keeper.isHome();
        }

        /** A rollback to a savepoint may have undone the setting. */
        void tellAgain() {
            told.clear();
        }
    }

    private final Links links;
    private final MapView maps;
    private final Transactions transactions;
    private final Enlister enlister;
    private final StandIn standIn;

    private Use use = Use.NONE;

    /** For a statement that has needed the time outside any transaction. */
    private @Nullable Reading ofStatement;

    Clock(Links links, MapView maps, Transactions transactions, Enlister enlister, StandIn standIn) {
        this.standIn = standIn;
        this.enlister = enlister;
        this.links = links;
        this.maps = maps;
        this.transactions = transactions;
    }

    /** Says how the running statement, or a part of it, reads the clock. */
    public void isRead(Use how) {
        use = how.compareTo(use) > 0 ? how : use;
    }

    /** Runs reads that reach several servers. Stored code is told the time in a transaction, while a text needs none. */
    <T extends @Nullable Object> T sharedBy(SqlWork<T> reads, AtomicWork atomic) throws SQLException {
        if (use == Use.IN_TEXT && !transactions.inTransaction()) {
            now(null);
        }
        return use == Use.IN_STORED_CODE ? atomic.read(reads) : reads.run();
    }

    /** Runs the driver's own part of a statement, for which no server needs the time. */
    public <T extends @Nullable Object> T unread(SqlWork<T> work) throws SQLException {
        Use before = use;
        use = Use.NONE;
        try {
            return work.run();
        } finally {
            use = before;
        }
    }

    /** The time to put into the running statement for this server; null if it needs none. Threads may ask at once. */
    public @Nullable String timeFor(Connection server) {
        Transaction transaction = transactions.current();
        Agreement agreement = transaction == null ? null : transaction.clock;
        Reading reading = use == Use.NONE ? null : agreement == null ? ofStatement : agreement.reading;
        return reading == null || (reading.keeper != null && server.equals(reading.keeper.connection()))
                ? null
                : reading.time;
    }

    String now(@Nullable Transaction transaction) throws SQLException {
        if (transaction != null) {
            return read(transaction, agreement(transaction, standIn.server())).time;
        }
        if (ofStatement == null) {
            ofStatement = ask(null, standIn.connection());
        }
        return ofStatement.time;
    }

    /** Learns the time if one of these servers will need it. Later, the keeper may be busy. */
    void prepare(@Nullable Transaction transaction, List<Node> servers) throws SQLException {
        if (use != Use.NONE && transaction != null) {
            if (transaction.clock == null && use == Use.IN_STORED_CODE && servers.equals(List.of(Node.HOME))) {
                transaction.clock = new Agreement(Node.HOME, ofStatement);
            }
            Agreement agreement = agreement(transaction, servers.size() == 1 ? servers.get(0) : standIn.server());
            if (servers.stream().anyMatch(server -> server.id() != agreement.keeper.id() || server.standby())) {
                read(transaction, agreement);
            }
        }
    }

    /** Gives the time to a node's stored code. Threads may do so for different nodes at once. */
    void tell(@Nullable Transaction transaction, Link link) throws SQLException {
        Agreement agreement = transaction == null ? null : transaction.clock;
        if (use == Use.IN_STORED_CODE
                && agreement != null
                && agreement.reading != null
                && !link.isHome()
                && link.node().id() != agreement.keeper.id()
                && agreement.told.add(link)) {
            link.execute("SET LOCAL shardfold.now = " + Quote.literal(agreement.reading.sealed));
        }
    }

    private Agreement agreement(Transaction transaction, Node ifFirst) throws SQLException {
        if (transaction.clock == null) {
            // The map does not know the defaults and triggers of temporary tables.
            boolean home = ofStatement != null
                    || mayUseStandbys(transaction)
                    || maps.current().homeReadsClock()
                    || !enlister.scope().temporary().isEmpty();
            Node first = transaction.participants.stream()
                    .filter(link -> link.access() != null)
                    .map(Link::node)
                    .findFirst()
                    .orElse(ifFirst);
            transaction.clock = new Agreement(home ? Node.HOME : first, ofStatement);
        }
        return transaction.clock;
    }

    /** A standby cannot keep the time, since it may be gone when it is asked. While home is away, no new one joins. */
    private boolean mayUseStandbys(Transaction transaction) {
        return enlister.standbys != null
                && transaction.neverWrites
                && (standIn.server().isHome()
                        || transaction.participants.stream()
                                .anyMatch(link -> link.node().standby()));
    }

    private Reading read(Transaction transaction, Agreement agreement) throws SQLException {
        if (agreement.reading == null) {
            Link keeper = agreement.keeper.isHome()
                    ? transactions.joinHome(transaction)
                    : joinNode(agreement.keeper, transaction);
            agreement.reading = ask(keeper, keeper.connection());
        }
        return agreement.reading;
    }

    private Link joinNode(Node node, Transaction transaction) throws SQLException {
        return transaction.participants.stream().anyMatch(link -> link.node().equals(node))
                ? links.to(node)
                : enlister.ready(node, Access.READ, transaction, enlister.settings());
    }

    private static Reading ask(@Nullable Link keeper, Connection server) throws SQLException {
        return Rows.one(
                server,
                "SELECT pg_catalog.now()::text, shardfold.sealed_now()",
                row -> new Reading(keeper, row.getString(1), row.getString(2)));
    }
}
