package io.shardfold.internal.constraints;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The three qualifiers of a constraint as a statement gives them. Null means not given. */
record Qualifiers(
        @Nullable Boolean enabled,
        @Nullable Boolean rely,
        @Nullable Boolean enforced) {
    static final Qualifiers NONE = new Qualifiers(null, null, null);

    private record QualifierWords(Qualifiers meaning, List<String> words) {
        QualifierWords(@Nullable Boolean enabled, @Nullable Boolean rely, @Nullable Boolean enforced, String... words) {
            this(new Qualifiers(enabled, rely, enforced), List.of(words));
        }
    }

    /** The standard's, each followed by Hive's. */
    private static final List<QualifierWords> SPELLINGS = List.of(
            new QualifierWords(true, null, null, "enabled"),
            new QualifierWords(true, null, null, "enable"),
            new QualifierWords(false, null, null, "disabled"),
            new QualifierWords(false, null, null, "disable"),
            new QualifierWords(null, true, null, "rely"),
            new QualifierWords(null, false, null, "not", "rely"),
            new QualifierWords(null, false, null, "norely"),
            new QualifierWords(null, null, true, "enforced"),
            new QualifierWords(null, null, true, "validate"),
            new QualifierWords(null, null, false, "not", "enforced"),
            new QualifierWords(null, null, false, "novalidate"));

    /** Reads one qualifier, if one comes next. */
    static Optional<Qualifiers> accept(TokenCursor tokens) {
        for (QualifierWords spelling : SPELLINGS) {
            if (tokens.accept(spelling.words().toArray(String[]::new))) {
                return Optional.of(spelling.meaning());
            }
        }
        return Optional.empty();
    }

    /** These and another, which must not answer a question again. */
    Qualifiers and(Qualifiers next) throws SQLException {
        if ((enabled != null && next.enabled != null)
                || (rely != null && next.rely != null)
                || (enforced != null && next.enforced != null)) {
            throw Errors.server(
                    "42601",
                    "conflicting or redundant constraint qualifiers",
                    "Give at most one each of ENABLED or DISABLED, RELY or NOT RELY, and ENFORCED or NOT ENFORCED.");
        }
        return next.over(this);
    }

    /** These, with what they leave open taken from the others. */
    Qualifiers over(Qualifiers others) {
        return new Qualifiers(
                enabled == null ? others.enabled : enabled,
                rely == null ? others.rely : rely,
                enforced == null ? others.enforced : enforced);
    }

    boolean isChecked() {
        return isOn(enabled) && isOn(enforced);
    }

    /** Rows may break an unchecked constraint, so it is trusted only if it says so. */
    boolean isRely() {
        return rely == null ? isChecked() : rely;
    }

    /** All three, in the form that the catalog stores. */
    String sql() {
        return (isOn(enabled) ? "ENABLED" : "DISABLED")
                + (isRely() ? " RELY" : " NOT RELY")
                + (isOn(enforced) ? " ENFORCED" : " NOT ENFORCED");
    }

    private static boolean isOn(@Nullable Boolean qualifier) {
        return qualifier == null || qualifier;
    }
}
