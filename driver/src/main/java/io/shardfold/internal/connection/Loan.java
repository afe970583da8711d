package io.shardfold.internal.connection;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A link's place in a {@link LinkPool}: who has it now, and who may have it next. */
@SuppressWarnings("ReferenceEquality")
final class Loan {
    /** Stands for a session. It is weak, so that the pool can close what a lost session has borrowed. */
    static final class Borrower extends WeakReference<Links> {
        final Patience patience;

        Borrower(@Nullable Links links, Patience patience) {
            super(links);
            this.patience = patience;
        }
    }

    /** Has every link that has left its pool. */
    private static final Borrower NOBODY = new Borrower(null, new Patience());

    final Link link;

    /** The pool's tick at which it was given back. */
    int freedAt;

    /** How many connections the pool had lost when this one last answered. */
    int testedAfter;

    private final LinkPool pool;
    private final AtomicReference<@Nullable Borrower> holder;
    private Borrower latest;

    Loan(LinkPool pool, Link link, Borrower first, int testedAfter) {
        this.pool = pool;
        this.link = link;
        this.holder = new AtomicReference<>(first);
        this.latest = first;
        this.testedAfter = testedAfter;
    }

    /** Only its holder sees a link's true state, so the first test just spares the attempt. */
    boolean take(LinkPool.Need need, BiPredicate<Loan, LinkPool.Need> suits) {
        Borrower borrower = need.borrower();
        if (holder.get() != null || !suits.test(this, need) || !holder.compareAndSet(null, borrower)) {
            return false;
        }
        if (!suits.test(this, need) || link.isClosed() || (link.isNamed() && latest != borrower)) {
            holder.compareAndSet(borrower, null);
            return false;
        }
        if (latest != borrower) {
            latest = borrower;
            link.handOver(borrower.patience, need.settings());
        }
        return true;
    }

    boolean isReadyFor(LinkPool.Need need) {
        return link.hasSettings(need.settings()) && link.hasOnlyOptions(need.options());
    }

    boolean canBeMadeReadyFor(LinkPool.Need need) {
        return link.canTakeSettings(need.settings()) && link.hasOnlyOptions(need.options());
    }

    boolean wasLastWith(LinkPool.Need need) {
        return wasLastWith(need.borrower());
    }

    boolean wasLastWith(Borrower borrower) {
        return latest == borrower;
    }

    boolean isHeldBy(Borrower borrower) {
        return holder.get() == borrower;
    }

    void giveBack(Borrower borrower) {
        freedAt = pool.ticks();
        holder.compareAndSet(borrower, null);
    }

    /** Takes the link out of the pool for good. False if the borrower has given it back, and must leave it alone. */
    boolean end(Borrower borrower) {
        boolean ended = holder.compareAndSet(borrower, NOBODY) || (holder.get() == NOBODY && latest == borrower);
        if (ended) {
            pool.remove(this);
        }
        return ended;
    }

    boolean endIfFree(Predicate<Loan> unwanted) {
        return holder.get() == null && unwanted.test(this) && holder.compareAndSet(null, NOBODY);
    }

    boolean isOrphaned() {
        Borrower borrower = holder.get();
        return borrower != null && borrower != NOBODY && borrower.get() == null;
    }
}
