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

    public static final Trailer NONE = new Trailer("");

    private final String setting;
    private final StringBuilder sql = new StringBuilder();
    private final List<Object> values = new ArrayList<>();
    private int statements;
    private int leadingWithRows;

    /** The setting is on while they and the statement before them run. */
    public Trailer(String setting) {
        this.setting = setting;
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

    /** All of it as one text. The first result is that of the setting. */
    public String around(String statement) {
        return "SET LOCAL " + setting + " = on;" + statement + sql + ";SET LOCAL " + setting + " = off";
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
