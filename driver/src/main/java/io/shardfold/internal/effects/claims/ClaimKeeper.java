package io.shardfold.internal.effects.claims;

import io.shardfold.internal.cluster.commit.ProvisionalClaims;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.SideConnections;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/** The node that keeps some claims. It applies changes in the session's transaction, and decides the provisional claims that it meets. */
record ClaimKeeper(StatementContext context, Node node, ClaimViolation violation) {

    private static final String APPLY =
            "SELECT * FROM shardfold.apply_claims(?, ?, ?::uuid[], ?, ?::uuid[], ?::uuid[])";

    private static final String OPEN =
            "SELECT ticket, decider, digest FROM shardfold.provisional_claims() WHERE key_id = ? AND digest = ?::uuid";

    /** @param digest null if a truncation has taken its claim, so that it is in nobody's way */
    private record Open(
            String ticket, int decider, @Nullable String digest) {}

    /**
     * @param changes those of one key
     * @param voided the tickets of the caller's own provisional claims, which these replace
     */
    void apply(List<ClaimChange> changes, List<String> voided) throws SQLException {
        long key = changes.get(0).key();
        List<String> inTheWay = new ArrayList<>();
        for (Open claim : send(changes, voided)) {
            boolean stands = stands(key, claim);
            if (claim.digest != null && stands) {
                throw violation.of(context.map(), key, claim.digest, changes);
            }
            if (claim.digest != null) {
                inTheWay.add(claim.ticket);
            }
        }
        if (!inTheWay.isEmpty()) {
            apply(changes.stream().filter(ClaimChange::isClaim).toList(), inTheWay);
        }
    }

    private List<Open> send(List<ClaimChange> changes, List<String> voided) throws SQLException {
        long key = changes.get(0).key();
        try {
            Connection keeper = context.use(node, Access.WRITE);
            return context.patience()
                    .on(
                            keeper,
                            () -> Rows.records(
                                    keeper,
                                    APPLY,
                                    Open.class,
                                    key,
                                    changes.stream()
                                            .mapToInt(ClaimChange::delta)
                                            .toArray(),
                                    changes.stream().map(ClaimChange::digest).toArray(String[]::new),
                                    changes.stream()
                                            .mapToInt(ClaimChange::holder)
                                            .toArray(),
                                    changes.stream().map(ClaimChange::seal).toArray(String[]::new),
                                    voided.toArray(String[]::new)));
        } catch (PSQLException e) {
            String digest = ClaimViolation.digestIn(e).orElseThrow(() -> e);
            if (context.keepsSnapshot() && isUndecided(key, digest)) {
                throw Errors.server("40001", "could not serialize access due to concurrent update");
            }
            throw violation.of(context.map(), key, digest, changes);
        }
    }

    /** A node is removed only after a sweep. */
    private boolean stands(long key, Open claim) throws SQLException {
        Optional<Node> decider = decider(claim);
        if (decider.isEmpty()) {
            return true;
        }
        Connection server = context.use(decider.get(), Access.WRITE);
        return context.patience().on(server, () -> ProvisionalClaims.decide(server, key, claim.ticket));
    }

    private Optional<Node> decider(Open claim) throws SQLException {
        return context.map().nodes().stream()
                .filter(each -> each.id() == claim.decider)
                .findAny();
    }

    /** A claim that is younger than the transaction's snapshot can only be seen from outside it. */
    private boolean isUndecided(long key, String digest) throws SQLException {
        SideConnections side = context.side();
        for (Open claim : side.callAsLoggedIn(node, keeper -> Rows.records(keeper, OPEN, Open.class, key, digest))) {
            Optional<Node> decider = decider(claim);
            if (decider.isPresent()
                    && !side.callAsLoggedIn(decider.get(), ProvisionalClaims::standing)
                            .contains(claim.ticket)) {
                return true;
            }
        }
        return false;
    }
}
