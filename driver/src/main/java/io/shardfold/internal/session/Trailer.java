package io.shardfold.internal.session;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.PreferQueryMode;

/** Statements that follow another in its round trip, and of which the sender wants to know whether they gave a row. */
public final class Trailer {

    public static final Trailer NONE = new Trailer(Brackets.NONE);

    /** Around these statements and the one that they follow. */
    public final Brackets brackets;

    private final StringBuilder sql = new StringBuilder();
    private final List<Object> values = new ArrayList<>();
    private int statements;
    private int leadingWithRows;

    public Trailer(Brackets brackets) {
        this.brackets = brackets;
    }

    /** In pgjdbc's other modes, the server may get all of them as one text. */
    public static boolean canFollowOn(Connection server) {
        return ((PGConnection) server).getPreferQueryMode() == PreferQueryMode.EXTENDED;
    }

    public void add(String statement, Object... parameters) {
        sql.append(';').append(statement);
        values.addAll(List.of(parameters));
        statements++;
    }

    /** One text for a statement, these and the brackets. */
    public String after(String statement) {
        return brackets.enclose(statement + sql);
    }

    public void bind(PreparedStatement statement, int skipped) throws SQLException {
        for (int i = 0; i < values.size(); i++) {
            statement.setObject(skipped + i + 1, values.get(i));
        }
    }

    /** Reads their results, and leaves the first statement's open. */
    public void read(Statement statement) throws SQLException {
        while (leadingWithRows < statements
                && statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)
                && statement.getResultSet().next()) {
            leadingWithRows++;
        }
    }

    /** How many gave a row before the first that gave none. */
    public int leadingWithRows() {
        return leadingWithRows;
    }
}
