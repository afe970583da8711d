package io.shardfold.internal.connection.settings;

import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;

/**
 * The characteristics of a transaction.
 *
 * @param isolation as PostgreSQL shows it, in lower case
 */
public record Modes(String isolation, boolean readOnly, boolean deferrable) {
    public static final String READ_COMMITTED = "read committed";
    public static final String REPEATABLE_READ = "repeatable read";
    static final String SERIALIZABLE = "serializable";

    private static final Map<Integer, String> JDBC_LEVELS = Map.of(
            Connection.TRANSACTION_READ_UNCOMMITTED, "read uncommitted",
            Connection.TRANSACTION_READ_COMMITTED, READ_COMMITTED,
            Connection.TRANSACTION_REPEATABLE_READ, REPEATABLE_READ,
            Connection.TRANSACTION_SERIALIZABLE, SERIALIZABLE);

    /** These modes, changed by the list of transaction modes that ends a statement. */
    public Modes changedBy(TokenCursor in) throws SQLException {
        Modes modes = this;
        do {
            modes = modes.changedByOne(in);
        } while (in.accept(",") || !in.atEnd());
        return modes;
    }

    private Modes changedByOne(TokenCursor in) throws SQLException {
        if (in.accept("isolation")) {
            in.expect("level");
            return withIsolation(
                    switch (in.expectAny("serializable", "repeatable", "read")) {
                        case "serializable" -> SERIALIZABLE;
                        case "repeatable" -> "repeatable " + in.expectAny("read");
                        default -> "read " + in.expectAny("committed", "uncommitted");
                    });
        }
        if (in.accept("read")) {
            return withReadOnly(in.expectAny("only", "write").equals("only"));
        }
        boolean negated = in.accept("not");
        in.expect("deferrable");
        return new Modes(isolation, readOnly, !negated);
    }

    public Modes withIsolation(String level) {
        return new Modes(level, readOnly, deferrable);
    }

    public Modes withReadOnly(boolean value) {
        return new Modes(isolation, value, deferrable);
    }

    /** As {@link #equals}, whose generated code is slow until the JIT has seen thousands of transactions. */
    public boolean isSameAs(Modes other) {
        return isolation.equals(other.isolation) && readOnly == other.readOnly && deferrable == other.deferrable;
    }

    public boolean isSerializable() {
        return isolation.equals(SERIALIZABLE);
    }

    /** Whether all statements of the transaction share one snapshot. */
    public boolean keepsSnapshot() {
        return isSerializable() || isolation.equals(REPEATABLE_READ);
    }

    public int jdbcLevel() {
        return JDBC_LEVELS.keySet().stream()
                .filter(level -> isolation.equals(JDBC_LEVELS.get(level)))
                .findAny()
                .orElseThrow();
    }

    public static boolean isLevel(int jdbcLevel) {
        return JDBC_LEVELS.containsKey(jdbcLevel);
    }

    public static String isolationOf(int jdbcLevel) {
        return Objects.requireNonNull(JDBC_LEVELS.get(jdbcLevel));
    }

    /** Only before the transaction's first query, after which PostgreSQL accepts no word on DEFERRABLE. */
    public String toSql() {
        return "SET TRANSACTION ISOLATION LEVEL " + isolation + (readOnly ? " READ ONLY" : " READ WRITE")
                + (deferrable ? " DEFERRABLE" : "");
    }
}
