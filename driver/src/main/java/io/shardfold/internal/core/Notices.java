package io.shardfold.internal.core;

import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLWarning;

/**
 * The warnings of a session's servers and of the driver, as one chain. An application may read it from another thread
 * while its statement runs, to follow a procedure's progress.
 */
public final class Notices {
    /** The state of a notice that is meant for the driver: the server in its detail has logged events for foreign keys. */
    private static final String SIGNAL = "SF002";

    /** That of another: home has signaled the process in its detail, and the nodes are to follow. */
    private static final String BACKEND_SIGNAL = "SF003";
    /** pgjdbc's running statements, each with its first warning if that is in the chain. pgjdbc links the later ones. */
    private final IdentityHashMap<Statement, @Nullable SQLWarning> running = new IdentityHashMap<>(2);

    private @Nullable SQLWarning first;

    /** The ids of the servers that have sent a signal. */
    private final Set<Integer> signals = new HashSet<>(0);

    private final List<String> backendSignals = new ArrayList<>(0);

    public synchronized void add(@Nullable SQLWarning warning) {
        if (first == null) {
            first = warning;
        } else if (warning != null) {
            first.setNextWarning(warning);
        }
    }

    /** Includes the warnings of a statement that is about to run, as they come. {@link #finished} must follow. */
    public synchronized void watch(Statement statement) throws SQLException {
        statement.clearWarnings();
        running.put(statement, null);
    }

    public synchronized void finished(Statement statement) throws SQLException {
        noteSignals(link(statement, running.remove(statement)));
    }

    public synchronized @Nullable SQLWarning soFar() throws SQLException {
        for (Map.Entry<Statement, @Nullable SQLWarning> entry : running.entrySet()) {
            entry.setValue(link(entry.getKey(), entry.getValue()));
        }
        return withoutSignals(first);
    }

    private @Nullable SQLWarning link(Statement statement, @Nullable SQLWarning linked) throws SQLException {
        if (linked != null || statement.isClosed()) {
            return linked;
        }
        SQLWarning own = statement.getWarnings();
        add(own);
        return own;
    }

    public synchronized void clear() throws SQLException {
        for (Map.Entry<Statement, @Nullable SQLWarning> entry : running.entrySet()) {
            noteSignals(entry.getKey().getWarnings());
            entry.getKey().clearWarnings();
            entry.setValue(null);
        }
        first = null;
    }

    /** The warnings since the last call. */
    public synchronized @Nullable SQLWarning take() {
        SQLWarning all = first;
        first = null;
        return withoutSignals(all);
    }

    /** The ids of the servers that have signaled since the last call. */
    public synchronized Set<Integer> takeSignals() {
        Set<Integer> taken = Set.copyOf(signals);
        signals.clear();
        return taken;
    }

    /** The details of the notices about signaled processes since the last call. */
    public synchronized List<String> takeBackendSignals() {
        List<String> taken = backendSignals.stream().distinct().toList();
        backendSignals.clear();
        return taken;
    }

    private void noteSignals(@Nullable SQLWarning chain) {
        for (SQLWarning warning = chain; warning != null; warning = warning.getNextWarning()) {
            if (warning instanceof PSQLWarning sent && isSignal(sent)) {
                String detail = String.valueOf(sent.getServerErrorMessage().getDetail());
                if (BACKEND_SIGNAL.equals(sent.getSQLState())) {
                    backendSignals.add(detail);
                } else if (detail.matches("\\d{1,9}")) {
                    signals.add(Integer.valueOf(detail));
                }
            }
        }
    }

    private static boolean isSignal(SQLWarning warning) {
        return SIGNAL.equals(warning.getSQLState()) || BACKEND_SIGNAL.equals(warning.getSQLState());
    }

    /** A warning cannot be taken out of a chain, so the others are copied. */
    private static @Nullable SQLWarning withoutSignals(@Nullable SQLWarning chain) {
        if (chain == null) {
            return null;
        }
        List<SQLWarning> all = Stream.iterate(chain, Objects::nonNull, SQLWarning::getNextWarning)
                .toList();
        if (all.stream().noneMatch(Notices::isSignal)) {
            return chain;
        }
        List<SQLWarning> kept = all.stream()
                .filter(warning -> !isSignal(warning))
                .map(warning -> warning instanceof PSQLWarning sent
                        ? new PSQLWarning(sent.getServerErrorMessage())
                        : new SQLWarning(warning.getMessage(), warning.getSQLState()))
                .toList();
        for (int i = 1; i < kept.size(); i++) {
            kept.get(i - 1).setNextWarning(kept.get(i));
        }
        return kept.isEmpty() ? null : kept.get(0);
    }
}
