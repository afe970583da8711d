package io.shardfold.internal.effects.claims;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Relation;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/** The digest that a node would compute for a key's values, for the types whose canonical text we know here. */
final class ClaimDigest {
    private static final Pattern INTEGER = Pattern.compile("[+-]?[0-9]{1,19}");
    private static final Pattern HYPHENATED_UUID =
            Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private ClaimDigest() {}

    static Optional<UUID> of(Relation table, List<String> columns, List<String> values) {
        if (columns.isEmpty() || columns.size() != values.size()) {
            return Optional.empty();
        }
        MessageDigest sha256 = sha256();
        for (int i = 0; i < columns.size(); i++) {
            String value = values.get(i);
            Optional<String> canonical = table.column(columns.get(i)).flatMap(column -> canonical(column, value));
            if (canonical.isEmpty()) {
                return Optional.empty();
            }
            sha256.update(canonical.get().getBytes(StandardCharsets.UTF_8));
            sha256.update((byte) 0);
        }
        ByteBuffer bytes = ByteBuffer.wrap(sha256.digest());
        return Optional.of(new UUID(bytes.getLong(), bytes.getLong()));
    }

    private static Optional<String> canonical(Column column, String value) {
        Optional<String> text = Optional.of(value);
        return switch (column.plainType()) {
            case "smallint", "integer", "bigint" ->
                text.filter(INTEGER.asMatchPredicate()).map(digits -> new BigInteger(digits).toString());
            case "uuid" -> text.filter(HYPHENATED_UUID.asMatchPredicate()).map(hex -> hex.toLowerCase(Locale.ROOT));
            // The database's own collation is always deterministic.
            case "text", "character varying" -> column.collation() == null ? text : Optional.empty();
            default -> Optional.empty();
        };
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every Java platform has SHA-256", e);
        }
    }
}
