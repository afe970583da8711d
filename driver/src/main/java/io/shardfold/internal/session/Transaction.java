package io.shardfold.internal.session;

import io.shardfold.internal.cluster.lease.Lease;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One transaction of a session: the servers that take part, and what a server that joins late must catch up on. */
final class Transaction {
    /** Something that every participant has run, in this order. */
    sealed interface SharedCommand permits Savepoint, ConstraintTiming {
        String sqlFor(Node server);
    }

    /** {@code number} counts the savepoints of the transaction, from 1. */
    record Savepoint(String name, Modes modes, long number) implements SharedCommand {
        @Override
        public String sqlFor(Node server) {
            return "SAVEPOINT " + Quote.name(name);
        }
    }

    /** Whether it exists only for one statement under autocommit. */
    final boolean implicit;

    final List<Link> participants = new ArrayList<>(2);
    final List<SharedCommand> commands = new ArrayList<>(0);
    final Map<Object, StatementContext.Work<?>> constraintChecks = new LinkedHashMap<>(0);

    /** The reference tables, by OID, that {@link SerializableCheck} has found the same on home and on its node. */
    final List<Long> sameOnNode = new ArrayList<>(0);

    private final List<DeferredWork> deferred = new ArrayList<>(0);

    private final Modes sessionDefaults;
    private final boolean readOnlyHint;

    private long savepoints;

    /** Whether stored code runs several statements in it, though it is implicit. */
    boolean ofSeveralStatements;

    Modes modes;
    SqlAction beforeCommit = () -> {};
    boolean committing;

    /** The statements and savepoints since {@link TransactionCommands#sweepAutosaves} last swept. */
    int sinceSweep;

    /** Whether the running statement has failed after some of its steps. */
    boolean halfDone;

    /** Whether it exists only for some reads of one statement, so that each server may keep one snapshot for all of it. */
    boolean onlyReads;

    /** Whether a query has run. Until then the modes may change. */
    boolean started;

    /** Whether it has been read-only from its first query on, and so has nothing to commit. */
    boolean neverWrites;

    /** Whether it has imported a snapshot of home, which no node shares. */
    boolean importedSnapshot;

    /** The lease under which its snapshots were opened, if it keeps them. */
    @Nullable
    Lease snapshotLease;

    /** The servers on which it has no snapshot from the same moment as on the others, and why. */
    Map<Node, SQLException> outOfReach = Map.of();

    /** The lease under which it first changed the schema, if it did. */
    @Nullable
    Lease schemaLease;

    @Nullable
    SQLException failure;

    Clock.@Nullable Agreement clock;

    /** What {@link StatementClock} last told each server. */
    final Map<Link, String> statementTimes = new ConcurrentHashMap<>(0);

    /** Home has been given it if home is a participant. */
    @Nullable
    NamedTenant tenant;

    /** With the hint, pgjdbc begins with BEGIN READ ONLY. */
    Transaction(boolean implicit, Modes sessionDefaults, boolean readOnlyHint) {
        this.implicit = implicit;
        this.sessionDefaults = sessionDefaults;
        this.readOnlyHint = readOnlyHint;
        this.modes = usualModes();
    }

    private Modes usualModes() {
        return readOnlyHint ? sessionDefaults.withReadOnly(true) : sessionDefaults;
    }

    /** A server can also fail between statements, while the application fetches rows from it. */
    boolean hasFailed() {
        boolean failed = failure != null;
        for (int i = 0; !failed && i < participants.size(); i++) {
            failed = participants.get(i).hasFailed();
        }
        return failed;
    }

    /** Brings a server to where the other participants are. Threads may do so for different servers at once. */
    void catchUp(Link link) throws SQLException {
        link.setReadOnly(readOnlyHint);
        link.enlist();
        if (!link.isIdle()) {
            // The application has used home directly.
            link.recordAccess(Access.READ);
        }
        synchronized (participants) {
            participants.add(link);
        }
        if (tenant != null && link.isHome()) {
            link.execute(tenant.statement());
        }
        boolean beginsRight = modes.isSameAs(usualModes()) && (link.isHome() || link.beginsWith(sessionDefaults));
        if (!beginsRight || !commands.isEmpty()) {
            Stream<String> opening = beginsRight ? Stream.empty() : Stream.of(modes.toSql());
            link.execute(Stream.concat(opening, commands.stream().map(command -> command.sqlFor(link.node())))
                    .collect(Collectors.joining("; ")));
        }
    }

    /** For when all its servers have rolled back. What the application has said of it still holds. */
    void startOver() {
        participants.forEach(Link::leaveTransaction);
        participants.clear();
        constraintChecks.clear();
        deferred.clear();
        sameOnNode.clear();
        started = false;
        clock = null;
        statementTimes.clear();
        halfDone = false;
        outOfReach = Map.of();
        schemaLease = null;
    }

    boolean defers(String schema, String constraint, boolean initially) {
        boolean waits = initially;
        for (SharedCommand command : commands) {
            if (command instanceof ConstraintTiming timing && timing.covers(schema, constraint)) {
                waits = timing.deferred();
            }
        }
        return waits && (!implicit || ofSeveralStatements) && !committing;
    }

    void defer(DeferredWork work) {
        work.deferredAfter = savepoints;
        deferred.add(work);
    }

    boolean hasDeferredWork() {
        return !deferred.isEmpty() || !constraintChecks.isEmpty();
    }

    /** Runs the deferred triggers that are due, and those that they set off. */
    void fireDue(StatementContext context) throws SQLException {
        for (int i = 0; i < deferred.size(); i++) {
            DeferredWork next = deferred.get(i);
            if (next.doneAfter < 0 && !defers(next.schema, next.constraint, next.initiallyDeferred)) {
                next.doneAfter = savepoints;
                next.work.run(context);
            }
        }
    }

    Savepoint newSavepoint(String name) {
        return new Savepoint(name, modes, ++savepoints);
    }

    /** The place among the steps of the latest savepoint with this name. */
    int savepoint(String name) throws SQLException {
        for (int i = commands.size() - 1; i >= 0; i--) {
            if (commands.get(i) instanceof Savepoint savepoint
                    && savepoint.name().equals(name)) {
                return i;
            }
        }
        throw Errors.server("3B001", "savepoint \"%s\" does not exist".formatted(name));
    }

    /** Makes a server that has met an error answer again. It gives up only what the application will have to. */
    String sqlToRecover() {
        return commands.stream()
                .filter(Savepoint.class::isInstance)
                .reduce((earlier, later) -> later)
                .map(last -> "ROLLBACK TO " + Quote.name(((Savepoint) last).name()))
                .orElse("ROLLBACK; BEGIN");
    }

    /** READ ONLY ends with the savepoint under which it was set. */
    private void restoreModes(int savepoint) {
        modes = ((Savepoint) commands.get(savepoint)).modes();
        neverWrites &= modes.readOnly();
    }

    void rewindTo(int savepoint) {
        long number = ((Savepoint) commands.get(savepoint)).number();
        deferred.removeIf(work -> work.deferredAfter >= number);
        deferred.stream().filter(work -> work.doneAfter >= number).forEach(work -> work.doneAfter = -1);
        restoreModes(savepoint);
        commands.subList(savepoint + 1, commands.size()).clear();
        participants.forEach(Link::forgetLocalSettings);
        statementTimes.clear();
        if (clock != null) {
            clock.tellAgain();
        }
        failure = null;
    }

    void release(int savepoint) {
        restoreModes(savepoint);
        commands.subList(savepoint, commands.size()).removeIf(Savepoint.class::isInstance);
    }
}
