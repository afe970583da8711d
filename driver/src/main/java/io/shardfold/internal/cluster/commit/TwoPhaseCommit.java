package io.shardfold.internal.cluster.commit;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.snapshot.Gate;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.Wire;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.postgresql.util.ServerErrorMessage;

/**
 * Commits the work of several servers as one, in three round trips, or four if several must prepare.
 *
 * <ol>
 *   <li>All but the <em>decider</em> prepare.
 *   <li>The decider records the decision and commits it with its own work. This is the moment of commit.
 *   <li>The others commit what they prepared.
 * </ol>
 *
 * <p>Steps 1 and 2 must be {@linkplain Durability durable} before the next begins. Step 3 need not be: a server that
 * loses it has the transaction prepared again, and the decision is kept until that cannot happen.
 *
 * <p>If we stop anywhere, {@link Recovery} ends the transaction the way the decider's table says.
 */
public final class TwoPhaseCommit {
    /**
     * Recovery looks for the decision under the role that prepared, and the decider records it under the login role.
     * They must be the same even if code on the node has switched role behind the session's back.
     */
    private static final String OWN_AS_LOGIN_ROLE =
            "CASE WHEN current_user <> session_user THEN pg_catalog.set_config('role', 'none', true) END";

    /** For each new connection to a node, so that a commit has nothing to plan. */
    public static final String SET_UP = "PREPARE shardfold_enter (bool) AS SELECT CASE WHEN $1 THEN "
            + Gate.ENTER_AS_COMMIT + " END, " + OWN_AS_LOGIN_ROLE + ", " + Durability.DEMAND;

    /**
     * PREPARE TRANSACTION in an aborted transaction reports success and prepares nothing; this statement fails there
     * instead. Its argument says whether it has yet to enter the {@link Gate}.
     */
    private static final String ENTER = "EXECUTE shardfold_enter(%s); ";

    /** Only the role that prepared can finish. Deferred triggers must first run under the role that caused them. */
    private static final String AS_LOGIN_ROLE =
            "SET CONSTRAINTS ALL IMMEDIATE; SET %1$s SESSION AUTHORIZATION DEFAULT; SET %1$s ROLE NONE; ";

    /** RETURNING would cost more. */
    private static final String DECIDE = "INSERT INTO shardfold.decision (serial) VALUES (? || %s%s); COMMIT";

    private static final String DECIDE_ON_HOME = DECIDE.formatted(Durability.DEMAND, "");
    private static final String DECIDE_ON_NODE =
            DECIDE.formatted(Durability.DEMAND, " || pg_catalog.left(" + Gate.ENTER_AS_COMMIT + ", 0)");

    private final Links links;
    private final Cluster cluster;
    private final Link decider;
    private final List<Link> others;
    private final GlobalId id;
    private final boolean homeSwitchedRole;
    private final List<Link> prepared = new CopyOnWriteArrayList<>();

    /** Those of the prepared whose standby has not answered. */
    private final List<Link> unconfirmed = new CopyOnWriteArrayList<>();

    public TwoPhaseCommit(Cluster cluster, Links links, List<Link> writers, boolean homeSwitchedRole) {
        this.links = links;
        this.cluster = cluster;
        this.homeSwitchedRole = homeSwitchedRole;
        // Home decides if it wrote, because NOTIFY and temporary tables cannot be prepared.
        this.decider = Collections.max(writers, Gate.ORDER);
        this.others = new ArrayList<>(writers);
        others.remove(decider);
        this.id = GlobalId.next(decider.node());
    }

    /** On failure nothing stays prepared that we know to be aborted, and the caller rolls back the rest. */
    public void run(SqlAction beforeDeciding) throws SQLException {
        try {
            commit(beforeDeciding);
        } finally {
            if (others.stream().anyMatch(Link::isClosed)) {
                cluster.recoverSoon();
            }
        }
    }

    private void commit(SqlAction beforeDeciding) throws SQLException {
        try {
            if (others.size() > 1) {
                Gate.enterAsCommit(others, cluster.parallel());
            }
            cluster.parallel().map(others, this::prepare, links::cancelUsed);
            beforeDeciding.run();
        } catch (SQLException | RuntimeException e) {
            finish("ROLLBACK PREPARED");
            throw e;
        }
        boolean confirmed;
        try {
            confirmed = decide();
        } catch (SQLException e) {
            if (decider.isClosed() || Failures.isLostConnection(e)) {
                // Hanging up tells recovery that it need not wait for us.
                others.forEach(Link::abort);
                throw unknownOutcome(decider.node(), e);
            }
            finish("ROLLBACK PREPARED");
            throw lostToRecovery(e) ? Failures.retryTransaction("its commit stalled and was rolled back") : e;
        }
        if (!confirmed) {
            // A failover may yet undo the decision, so recovery follows it when the standby has it.
            others.forEach(Link::abort);
            throw unknownOutcome("the wait for the synchronous standby of " + decider.node() + " was canceled");
        }
        finish("COMMIT PREPARED");
    }

    private boolean prepare(Link link) throws SQLException {
        String sql = ENTER.formatted(others.size() == 1) + "PREPARE TRANSACTION '"
                + id.preparedName(link.node(), link.tag()) + "'";
        SQLWarning notices = link.mayHaveSwitchedRole()
                ? link.endAsLoginRole(AS_LOGIN_ROLE.formatted("SESSION") + sql)
                : Wire.executeOnce(link.connection(), sql);
        prepared.add(link);
        if (!Durability.isConfirmed(notices)) {
            unconfirmed.add(link);
            throw Durability.unconfirmed(link.node());
        }
        links.warn(notices);
        return true;
    }

    /** Whether the decision is durable. It has been made either way. */
    private boolean decide() throws SQLException {
        boolean switched = decider.isHome() ? homeSwitchedRole : decider.mayHaveSwitchedRole();
        String sql = (switched ? AS_LOGIN_ROLE.formatted("LOCAL") : "")
                + (decider.isHome() ? DECIDE_ON_HOME : DECIDE_ON_NODE);
        try (PreparedStatement statement = decider.connection().prepareStatement(sql)) {
            statement.setFetchSize(0);
            statement.setString(1, id.serial());
            statement.execute();
            boolean confirmed = Durability.isConfirmed(statement.getWarnings());
            links.warn(statement.getWarnings());
            return confirmed;
        }
    }

    /** The outcome is settled, so a failure here is not the caller's: recovery repeats the command. */
    private void finish(String command) {
        cluster.parallel().attempt(prepared, link -> finish(link, command)).forEach((link, error) -> {
            Failures.tolerate(command + " on " + link.node(), error);
            link.abort();
        });
    }

    /** A cancel request may end the wait for a standby, but one that comes sooner must not keep the command from running. */
    private void finish(Link link, String command) throws SQLException {
        SqlAction end = () ->
                Wire.executeOnce(link.connection(), command + " '" + id.preparedName(link.node(), link.tag()) + "'");
        link.setAutoCommit(true);
        try {
            if (unconfirmed.contains(link)) {
                withoutStandby(link, end);
            } else {
                end.run();
            }
        } catch (SQLException e) {
            if (!Failures.is(e, Errors.CANCELED) || unconfirmed.contains(link)) {
                throw e;
            }
            end.run();
        }
    }

    /** A rollback would begin anew the wait that was just given up. */
    private static void withoutStandby(Link link, SqlAction action) throws SQLException {
        String usual = Rows.one(link.connection(), "SHOW synchronous_commit", row -> row.getString(1));
        link.execute("SET synchronous_commit = local");
        action.run();
        link.execute("SET synchronous_commit = " + Quote.literal(usual));
    }

    private static boolean lostToRecovery(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return sent != null && "shardfold".equals(sent.getSchema()) && "decision_pkey".equals(sent.getConstraint());
    }

    public static SQLException unknownOutcome(Node server, SQLException cause) {
        SQLException error = unknownOutcome("the connection to " + server + " was lost");
        error.initCause(cause);
        return error;
    }

    private static SQLException unknownOutcome(String event) {
        return Errors.server(
                Failures.UNKNOWN_OUTCOME,
                event + " during the commit, so its outcome is unknown",
                "The transaction commits on every server or on none. Check which before you run it again.");
    }
}
