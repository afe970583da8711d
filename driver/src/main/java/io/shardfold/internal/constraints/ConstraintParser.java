package io.shardfold.internal.constraints;

import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Reads one constraint, and notes where its qualifiers are, so that PostgreSQL can be given the text without them. */
final class ConstraintParser {
    private final TokenCursor tokens;
    private final List<Span> qualifierSpans = new ArrayList<>();
    private final StringJoiner options = new StringJoiner(" ");
    private Qualifiers qualifiers = Qualifiers.NONE;
    private List<String> columns = List.of();
    private boolean saidNotValid;
    private String condition = "";
    private String parent = "";
    private List<String> parentColumns = List.of();

    ConstraintParser(TokenCursor tokens) {
        this.tokens = tokens;
    }

    /** Reads a constraint of the whole table, if one of a type that can have qualifiers comes next. */
    Optional<ConstraintSpec> ofTable(@Nullable String name) throws SQLException {
        ConstraintType type = keyType();
        if (type != null) {
            columns = tokens.optionalNames();
            if (columns.isEmpty()) {
                tokens.expect("using", "index");
                tokens.name();
            }
        } else if (tokens.accept("foreign", "key")) {
            columns = tokens.parenthesized(() -> tokens.list(tokens::identifier));
            tokens.expect("references");
            type = references();
        } else if (tokens.accept("not", "null")) {
            columns = List.of(tokens.identifier());
            type = ConstraintType.NOT_NULL;
        } else if (tokens.accept("check")) {
            type = check();
        }
        return finish(name, type);
    }

    /** Reads a constraint in a column's definition, if one comes next. */
    Optional<ConstraintSpec> ofColumn(@Nullable String name, String column) throws SQLException {
        columns = List.of(column);
        ConstraintType type = keyType();
        if (type == null && tokens.accept("references")) {
            type = references();
        } else if (type == null && tokens.accept("not", "null")) {
            type = ConstraintType.NOT_NULL;
        } else if (type == null && tokens.accept("check")) {
            type = check();
        }
        return finish(name, type);
    }

    /** Reads the qualifiers that come next. */
    Qualifiers qualifiers() throws SQLException {
        while (qualifier()) {}
        return qualifiers;
    }

    List<Span> qualifierSpans() {
        return qualifierSpans;
    }

    private Optional<ConstraintSpec> finish(@Nullable String name, @Nullable ConstraintType type) throws SQLException {
        if (type == null) {
            return Optional.empty();
        }
        // NOT VALID describes the rows of the moment, so it is not kept.
        while (qualifier() || notValid() || option()) {}
        return Optional.of(new ConstraintSpec(
                name, type, columns, condition, parent, parentColumns, options.toString(), qualifiers));
    }

    private @Nullable ConstraintType keyType() {
        if (tokens.accept("primary", "key")) {
            return ConstraintType.PRIMARY_KEY;
        }
        if (tokens.accept("unique", "nulls", "not", "distinct")) {
            return ConstraintType.UNIQUE_NULLS_NOT_DISTINCT;
        }
        return tokens.accept("unique", "nulls", "distinct") || tokens.accept("unique") ? ConstraintType.UNIQUE : null;
    }

    private ConstraintType references() throws SQLException {
        int start = tokens.offset();
        tokens.qualifiedName();
        parent = tokens.textFrom(start);
        parentColumns = tokens.optionalNames();
        return ConstraintType.FOREIGN_KEY;
    }

    private ConstraintType check() throws SQLException {
        tokens.expect("(");
        int start = tokens.offset();
        tokens.skipTo(")");
        condition = tokens.textFrom(start);
        tokens.expect(")");
        return ConstraintType.CHECK;
    }

    boolean saidNotValid() {
        return saidNotValid;
    }

    private boolean notValid() {
        boolean said = tokens.accept("not", "valid");
        saidNotValid |= said;
        return said;
    }

    private boolean qualifier() throws SQLException {
        int start = tokens.offset();
        Optional<Qualifiers> next = Qualifiers.accept(tokens);
        if (next.isPresent()) {
            qualifierSpans.add(tokens.spanFrom(start));
            qualifiers = qualifiers.and(next.get());
        }
        return next.isPresent();
    }

    private boolean option() throws SQLException {
        int start = tokens.offset();
        if (tokens.at("include", "(") || tokens.at("with", "(")) {
            tokens.next();
            tokens.skip();
        } else if (tokens.accept("using", "index", "tablespace")) {
            tokens.name();
        } else if (tokens.accept("match")) {
            tokens.expectAny("full", "partial", "simple");
        } else if (tokens.accept("initially")) {
            tokens.expectAny("deferred", "immediate");
        } else if (tokens.accept("on", "delete") || tokens.accept("on", "update")) {
            referentialAction();
        } else if (!(tokens.accept("deferrable")
                || tokens.accept("not", "deferrable")
                || tokens.accept("no", "inherit"))) {
            return false;
        }
        options.add(tokens.textFrom(start));
        return true;
    }

    private void referentialAction() throws SQLException {
        if (tokens.accept("set")) {
            tokens.expectAny("null", "default");
            tokens.optionalNames();
        } else if (!tokens.accept("no", "action")) {
            tokens.expectAny("cascade", "restrict");
        }
    }
}
