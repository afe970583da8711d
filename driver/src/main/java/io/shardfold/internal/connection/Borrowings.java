package io.shardfold.internal.connection;

import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A session's dealings with the JVM's {@link LinkPool}s. Threads may borrow for different nodes at once. */
final class Borrowings {
    /** What the session last asked of one node's pool. */
    private static final class Account {
        final Node node;
        final LinkPool pool;
        LinkPool.@Nullable Need need;

        Account(Node node, LinkPool pool) {
            this.node = node;
            this.pool = pool;
        }
    }

    final Loan.Borrower borrower;
    private final Function<Node, LinkPool> pools;
    private final List<Account> accounts = new CopyOnWriteArrayList<>();

    Borrowings(Loan.Borrower borrower, Function<Node, LinkPool> pools) {
        this.borrower = borrower;
        this.pools = pools;
    }

    /** The first connection to a node is tested, since a new session must not fail for an outage that is over. */
    @SuppressWarnings("ReferenceEquality") // Equal settings are one object.
    Link borrow(Node node, @Nullable SettingValues settings, Set<String> options, SqlWork<Link> login)
            throws SQLException {
        Account account = accountFor(node);
        LinkPool.Need last = account.need;
        boolean changed = last != null && last.settings() != settings;
        LinkPool.Need need = last == null || changed || last.changed() || last.options() != options
                ? new LinkPool.Need(borrower, settings, options, changed)
                : last;
        account.need = need;
        return account.pool.borrow(need, last == null, login);
    }

    @SuppressWarnings("ReferenceEquality") // While the map stays, so do its objects.
    private Account accountFor(Node node) {
        for (Account account : accounts) {
            if (account.node == node || (account.node.id() == node.id() && account.node.equals(node))) {
                return account;
            }
        }
        Account account = new Account(node, pools.apply(node));
        accounts.add(account);
        return account;
    }

    /** Closes the free connections that this session was the last to use, on all but these nodes. */
    void keepOnly(List<Node> nodes) {
        for (Account account : List.copyOf(accounts)) {
            if (!nodes.contains(account.node)) {
                accounts.remove(account);
                account.pool.closeLeftBy(borrower);
            }
        }
    }
}
