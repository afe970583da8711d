package io.shardfold.internal.tx;

import io.shardfold.internal.core.CacheLimit;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.sql.Source;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.BaseStatement;
import org.postgresql.core.QueryExecutor;
import org.postgresql.jdbc.AutoSave;

/**
 * The prepared statements of one connection to a node that are kept from run to run. This is less work than pgjdbc
 * does for an application that prepares anew each time, as ORMs do, and it pays for routing.
 */
final class KeptStatements {
    /**
     * What goes ahead of a statement. pgjdbc sends its own BEGIN as a query by itself, which the server answers with a
     * packet by itself. As part of the statement, it shares that one's packet.
     */
    private enum Opening {
        NONE(""),
        BEGIN("BEGIN;"),
        BEGIN_READ_ONLY("BEGIN READ ONLY;");

        final String sql;

        Opening(String sql) {
            this.sql = sql;
        }
    }

    /** If the server has to infer a parameter's type, pgjdbc may spend a round trip between two statements. */
    private static final Set<Object> DECLARED_TYPES =
            Set.of(Long.class, Integer.class, Short.class, BigDecimal.class, Double.class, Boolean.class, UUID.class);

    /** Empty while its statement has open rows, so that rows which are never closed go with their statement. */
    private static final class Shelf implements Result.Lender {
        private volatile @Nullable PreparedStatement idle;

        @Nullable
        PreparedStatement take() {
            PreparedStatement statement = idle;
            idle = null;
            return statement;
        }

        @Override
        public void takeBack(Statement statement) throws SQLException {
            if (idle == null) {
                idle = (PreparedStatement) statement;
            } else {
                statement.close();
            }
        }
    }

    private final Link link;
    private final BaseConnection connection;
    private final IdentityHashMap<Source, Shelf[]> shelves = new IdentityHashMap<>();

    KeptStatements(Link link) {
        this.link = link;
        this.connection = link.connection();
    }

    /**
     * Runs a statement and fetches all its rows.
     *
     * @param asText whether the rows must travel as text, as those of a plain statement do
     */
    Result run(Source source, List<Parameter> parameters, boolean asText, Notices notices) throws SQLException {
        Opening opening = link.isEnlisted() && link.isIdle() ? opening(parameters) : Opening.NONE;
        Shelf shelf = shelvesOf(source)[opening.ordinal()];
        PreparedStatement statement = shelf.take();
        if (statement == null) {
            statement = connection.prepareStatement(opening.sql + source.text());
            statement.setFetchSize(0);
        }
        try {
            Parameter.bindAll(statement, 0, source.slots(), parameters);
            int flags = asText ? QueryExecutor.QUERY_NO_BINARY_TRANSFER : 0;
            boolean hasRows;
            notices.watch(statement);
            try {
                if (opening == Opening.NONE) {
                    hasRows = ((BaseStatement) statement).executeWithFlags(flags);
                } else {
                    ((BaseStatement) statement).executeWithFlags(flags | QueryExecutor.QUERY_SUPPRESS_BEGIN);
                    hasRows = statement.getMoreResults();
                }
            } finally {
                notices.finished(statement);
            }
            statement.clearParameters();
            if (hasRows) {
                return Result.ofLent(statement.getResultSet(), shelf);
            }
            Result count = Result.ofCount(statement.getLargeUpdateCount());
            shelf.takeBack(statement);
            return count;
        } catch (SQLException e) {
            statement.close();
            throw e;
        }
    }

    private Opening opening(List<Parameter> parameters) {
        for (Parameter parameter : parameters) {
            Object type = parameter.type();
            if (!(type == String.class ? connection.getStringVarcharFlag() : DECLARED_TYPES.contains(type))) {
                return Opening.NONE;
            }
        }
        if (connection.getAutosave() != AutoSave.NEVER) {
            return Opening.NONE;
        }
        return connection.hintReadOnly() ? Opening.BEGIN_READ_ONLY : Opening.BEGIN;
    }

    private Shelf[] shelvesOf(Source source) throws SQLException {
        Shelf[] found = shelves.get(source);
        if (found == null) {
            if (CacheLimit.isReachedBy(shelves)) {
                clear();
            }
            found = Stream.of(Opening.values()).map(opening -> new Shelf()).toArray(Shelf[]::new);
            shelves.put(source, found);
        }
        return found;
    }

    /** Hands the statements back to pgjdbc, whose own cache keeps them prepared on the server. */
    void clear() throws SQLException {
        for (Shelf[] ofSource : shelves.values()) {
            for (Shelf shelf : ofSource) {
                PreparedStatement statement = shelf.take();
                if (statement != null) {
                    statement.close();
                }
            }
        }
        shelves.clear();
    }
}
