package io.shardfold.internal.effects.claims;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.UniqueKey;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Words a clash of claims as PostgreSQL words a clash in the user's index. */
enum ClaimViolation {
    ON_WRITE("duplicate key value violates unique constraint \"%s\"", "Key %s already exists."),
    ON_BUILD("could not create unique index \"%s\"", "Key %s is duplicated.");

    private static final String UNIQUE_VIOLATION = "23505";

    /** The key and digest in the detail of a violation of the claims' own index, in any language. */
    private static final Pattern CLASH = Pattern.compile("\\((\\d+), ([0-9a-f-]{36})\\)");

    private final String message;
    private final String detail;

    ClaimViolation(String message, String detail) {
        this.message = message;
        this.detail = detail;
    }

    /** The digest that was taken, if that is why applying changes has failed. */
    static Optional<String> digestIn(PSQLException error) {
        ServerErrorMessage sent = error.getServerErrorMessage();
        Matcher clash = CLASH.matcher(sent == null ? "" : String.valueOf(sent.getDetail()));
        return UNIQUE_VIOLATION.equals(error.getSQLState()) && clash.find()
                ? Optional.of(clash.group(2))
                : Optional.empty();
    }

    /** The error for the user, if one of these changes claims a digest that is taken. */
    SQLException of(ShardMap map, long id, String digest, List<ClaimChange> changes) {
        Optional<String> shown = changes.stream()
                .filter(change -> change.digest().equals(digest))
                .flatMap(change -> Stream.ofNullable(change.shown()))
                .findFirst();
        for (Relation table : map.relations()) {
            for (UniqueKey key : table.uniqueKeys()) {
                if (key.claim() != null && key.claim().id() == id) {
                    Map<Character, String> fields =
                            new HashMap<>(Map.of('s', table.schema(), 't', table.name(), 'n', key.name()));
                    shown.ifPresent(value -> fields.put('D', detail.formatted(value)));
                    return Errors.server(UNIQUE_VIOLATION, message.formatted(key.name()), fields);
                }
            }
        }
        return Failures.retryTransaction("a unique key changed while the statement was running");
    }
}
