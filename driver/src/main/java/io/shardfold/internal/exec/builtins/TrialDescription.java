package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.Sending;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Optional;

/** Has home describe a statement that it may well reject, without harm to its transaction. */
final class TrialDescription {
    /** Takes the answer from a statement that has not run. */
    interface Question<T> {
        T ask(PreparedStatement statement) throws SQLException;
    }

    private TrialDescription() {}

    /** Empty if home finds the text wrong. */
    static <T> Optional<T> of(Connection home, Source sql, Question<T> question) throws SQLException {
        boolean inTransaction = !home.getAutoCommit() || !Wire.isIdle(home);
        if (inTransaction) {
            Rows.run(home, "SAVEPOINT shardfold_trial");
        }
        Optional<T> answer;
        try (PreparedStatement statement = home.prepareStatement(Sending.unprepared(home, sql.text()))) {
            answer = Optional.of(ServerColumn.describing(home, () -> question.ask(statement)));
        } catch (SQLException e) {
            if (!String.valueOf(e.getSQLState()).matches("(42|22|0A).*")) {
                throw e;
            }
            answer = Optional.empty();
        }
        if (inTransaction) {
            Rows.run(home, "ROLLBACK TO shardfold_trial; RELEASE shardfold_trial");
        }
        return answer;
    }
}
