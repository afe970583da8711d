package io.shardfold.internal.effects.claims;

import io.shardfold.internal.cluster.commit.ProvisionalClaims;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.session.Trailer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The claims of one new row whose values are known, made while the row is inserted. They then cost no round trip of their
 * own, and mostly leave the transaction on the row's node: see {@link ProvisionalClaims}.
 */
public final class RowClaims {

    /** Sends the INSERT. */
    public interface Insert {
        Result run(Connection node, Trailer trailer) throws SQLException;
    }

    /** Keeps a node's claim triggers from logging new rows. */
    public static final Brackets NOT_LOGGED = new Brackets(
            List.of("SET LOCAL shardfold.claimed_ahead = on"), List.of("SET LOCAL shardfold.claimed_ahead = off"));

    private static final String RECEIPT =
            "INSERT INTO shardfold.claim_receipt (ticket, key_id) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING true";

    private static final String BESIDE_ROW = "SELECT WHERE shardfold.claim_ahead(?, ?, ?, NULL, NULL)";

    private record Claim(
            Node keeper,
            long key,
            UUID digest,
            UUID ticket,
            @Nullable String shown) {}

    /** That of {@link ClaimRouter}, so that two rows which share two values cannot get one each. */
    private static final Comparator<Claim> ORDER =
            Comparator.<Claim>comparingInt(claim -> claim.keeper.id()).thenComparingLong(Claim::key);

    private final StatementContext context;
    private final int bucket;
    private final Node owner;
    private final List<Claim> claims;

    private RowClaims(StatementContext context, int bucket, List<Claim> claims) throws SQLException {
        this.context = context;
        this.bucket = bucket;
        this.owner = context.map().owner(bucket);
        this.claims = claims;
    }

    /** The columns whose values decide all that a table's new row claims. Empty if it takes a node to tell. */
    public static Set<String> columnsOf(Relation table) {
        List<UniqueKey> keys = claimedKeys(table);
        boolean plain = table.triggers().isEmpty()
                && keys.stream()
                        .allMatch(key -> key.claim() != null
                                && !key.hasDeferrableClaims()
                                && !key.columns().isEmpty());
        return keys.stream()
                .filter(key -> plain)
                .flatMap(key -> key.columns().stream())
                .collect(Collectors.toUnmodifiableSet());
    }

    private static List<UniqueKey> claimedKeys(Relation table) {
        return table.uniqueKeys().stream().filter(UniqueKey::claimed).toList();
    }

    /**
     * Empty if only the node can say what it stores, or if the transaction would not see a claim that commits after it began.
     *
     * @param values those of {@link #columnsOf}, as text
     */
    public static Optional<RowClaims> of(
            StatementContext context, Relation table, int bucket, Map<String, String> values) throws SQLException {
        if (context.keepsSnapshot()) {
            return Optional.empty();
        }
        List<Claim> claims = new ArrayList<>();
        for (UniqueKey key : claimedKeys(table)) {
            List<String> texts = key.columns().stream().map(values::get).toList();
            UUID digest = ClaimDigest.of(table, key.columns(), texts).orElse(null);
            if (digest == null) {
                return Optional.empty();
            }
            claims.add(new Claim(
                    context.map().owner(KeyKind.UUID.bucket(digest)),
                    Objects.requireNonNull(key.claim()).id(),
                    digest,
                    UUID.randomUUID(),
                    table.policies() == null
                            ? "(" + String.join(", ", key.columns()) + ")=(" + String.join(", ", texts) + ")"
                            : null));
        }
        claims.sort(ORDER);
        return Optional.of(new RowClaims(context, bucket, claims));
    }

    /** Whether a node that keeps one of them is down, while the row's own is not. */
    public boolean needLostNode() throws SQLException {
        return claims.stream().anyMatch(claim -> !context.side().answers(claim.keeper))
                && context.side().answers(owner);
    }

    /** Inserts the row, inside a transaction. What cannot be claimed meanwhile is claimed afterwards, in the usual way. */
    public Result insert(Insert insert) throws SQLException {
        Connection node = context.use(owner, Access.WRITE);
        if (!Trailer.canFollowOn(node)) {
            Result result = insert.run(node, Trailer.NONE);
            Claims.settle(context);
            return result;
        }
        boolean besideRow = claims.size() == 1 && claims.get(0).keeper.equals(owner);
        List<Connection> keepers = besideRow ? List.of() : idleKeepers();
        Trailer trailer = new Trailer(NOT_LOGGED);
        if (besideRow) {
            trailer.add(BESIDE_ROW, claims.get(0).key, claims.get(0).digest, bucket);
        }
        claims.subList(0, keepers.size()).forEach(claim -> trailer.add(RECEIPT, claim.ticket, claim.key));
        Deadline trusted = Deadline.in(ProvisionalClaims.TRUSTED);
        AtomicInteger made = new AtomicInteger(besideRow ? 1 : 0);
        Result result = keepers.isEmpty()
                ? insert.run(node, trailer)
                : context.side().meanwhile(() -> insert.run(node, trailer), () -> made.set(claimOn(keepers)));
        boolean done = false;
        try {
            int settled = trusted.hasPassed() ? 0 : Math.min(made.get(), trailer.leadingWithRows());
            for (Claim claim : claims.subList(settled, claims.size())) {
                new ClaimKeeper(context, claim.keeper, ClaimViolation.ON_WRITE)
                        .apply(List.of(asChange(claim)), List.of(claim.ticket.toString()));
            }
            done = true;
            return result;
        } finally {
            if (!done) {
                Failures.discard(result);
            }
        }
    }

    /** Claims the values of rows that the transaction has inserted as {@link #NOT_LOGGED}. */
    public static void makeAll(StatementContext context, List<RowClaims> rows) throws SQLException {
        ClaimRouter router = new ClaimRouter(context, ClaimViolation.ON_WRITE);
        for (RowClaims row : rows) {
            for (Claim claim : row.claims) {
                router.post(claim.keeper, row.asChange(claim));
            }
        }
        router.flush();
    }

    private ClaimChange asChange(Claim claim) {
        return new ClaimChange(claim.key, 1, claim.digest.toString(), bucket, claim.shown, null);
    }

    /** The connections for the first claims, as far as the transaction has left their nodes alone. */
    private List<Connection> idleKeepers() throws SQLException {
        List<Connection> keepers = new ArrayList<>();
        for (Claim claim : claims) {
            Optional<Connection> keeper = context.side().outsideTransaction(claim.keeper);
            if (keeper.isEmpty()) {
                break;
            }
            keepers.add(keeper.get());
        }
        return keepers;
    }

    /** Returns how many it has made. */
    private int claimOn(List<Connection> keepers) throws SQLException {
        int made = 0;
        for (Connection keeper : keepers) {
            Claim claim = claims.get(made);
            if (!ProvisionalClaims.make(keeper, claim.key, claim.digest, bucket, claim.ticket, owner)) {
                break;
            }
            made++;
        }
        return made;
    }
}
