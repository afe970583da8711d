package io.shardfold.internal.connection;

import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.pg.Wire;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one node that a JVM's sessions share. A session borrows one for a transaction, or for a statement
 * and its rows. That takes one compare-and-set, and no round trip if the connection has the session's settings.
 *
 * <p>Borrowers prefer the oldest connections, so the others fall idle and are closed. The pool has no limit: a session
 * that waited for a connection could be waiting for one that waits for its locks.
 */
public final class LinkPool {
    /** Until it has been idle so long, a connection is left to the sessions that need not change its settings. */
    private static final int TICKS_TO_REST = 5;

    private static final int TICKS_TO_CLOSE = 300;

    /** One who finds nothing free lets another's login finish first, since a burst is often over by then. */
    private static final int LONGEST_WAIT_MILLIS = 50;

    private final List<Loan> loans = new CopyOnWriteArrayList<>();
    private final AtomicInteger logins = new AtomicInteger();
    private final AtomicInteger losses = new AtomicInteger();
    private volatile int ticks;

    /**
     * What a session asks for.
     *
     * @param settings null if they are not known, so that only a connection of its own will do
     * @param options the names of what it has set on pgjdbc's connections
     * @param changed whether it has other settings than last time, so that it must send them in any case
     */
    record Need(Loan.Borrower borrower, @Nullable SettingValues settings, Set<String> options, boolean changed) {}

    /** A free connection, or else the one that {@code login} opens. {@code tested} asks for one that has just answered. */
    Link borrow(Need need, boolean tested, SqlWork<Link> login) throws SQLException {
        for (int waited = 0; ; ) {
            Loan loan = take(need);
            if (loan != null) {
                if ((!tested && loan.testedAfter == losses.get()) || answers(loan)) {
                    return loan.link;
                }
            } else if (logins.get() > 0 && waited++ < LONGEST_WAIT_MILLIS) {
                Deadline.pause(1);
            } else {
                return open(need.borrower, login);
            }
        }
    }

    private @Nullable Loan take(Need need) {
        for (Loan loan : loans) {
            if (loan.take(need, Loan::isReadyFor)) {
                return loan;
            }
        }
        for (Loan loan : loans) {
            if (loan.take(need, Loan::wasLastWith)) {
                return loan;
            }
        }
        for (Loan loan : loans) {
            if ((need.changed || ticks - loan.freedAt >= TICKS_TO_REST) && loan.take(need, Loan::canBeMadeReadyFor)) {
                return loan;
            }
        }
        return null;
    }

    private boolean answers(Loan loan) {
        loan.testedAfter = losses.get();
        try {
            Wire.send(loan.link.connection(), "");
            return true;
        } catch (SQLException e) {
            Failures.tolerate("reach " + loan.link.node(), e);
            remove(loan);
            loan.link.close();
            return false;
        }
    }

    private Link open(Loan.Borrower borrower, SqlWork<Link> login) throws SQLException {
        logins.incrementAndGet();
        try {
            int lossesBefore = losses.get();
            Link link = login.run();
            link.loan = new Loan(this, link, borrower, lossesBefore);
            loans.add(link.loan);
            return link;
        } finally {
            logins.decrementAndGet();
        }
    }

    int ticks() {
        return ticks;
    }

    /** If the connection is dead, so may the others be, and each is tested before its next use. */
    void remove(Loan loan) {
        if (loans.remove(loan) && loan.link.isClosed()) {
            losses.incrementAndGet();
        }
    }

    /** So that a pool has no more connections than its sessions would have without it. */
    void closeLeftBy(Loan.Borrower borrower) {
        closeIf(loan -> loan.endIfFree(free -> free.wasLastWith(borrower)));
    }

    /** To be called once in each {@link Watchdog#TICK}. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Other threads only read it.
    public void tick() {
        ticks++;
        closeIf(loan -> loan.isOrphaned()
                || loan.endIfFree(free ->
                        free.link.isClosed() || (ticks - free.freedAt >= TICKS_TO_CLOSE && loans.indexOf(free) > 0)));
    }

    public void close() {
        closeIf(loan -> true);
    }

    private void closeIf(Predicate<Loan> unwanted) {
        for (Loan loan : loans) {
            if (unwanted.test(loan)) {
                remove(loan);
                loan.link.close();
            }
        }
    }
}
