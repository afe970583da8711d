package io.shardfold.cli;

import io.shardfold.cli.text.Amounts;
import java.sql.Connection;
import java.sql.SQLException;
import picocli.CommandLine.Command;

/** {@code shardfold verify}. */
@Command(
        name = "verify",
        description = {
            "Checks that rows are on their nodes, that copies and schemas agree, and that claims match rows.",
            "Exits with 1 and names what is wrong, if anything is."
        })
final class VerifyCommand extends DatabaseCommand {
    @Override
    public Integer call() throws SQLException {
        try (Connection connection = connectToCluster()) {
            Grid problems =
                    Grid.query(connection, "SELECT kind, node_id AS node, object, problem FROM shardfold_verify()");
            int count = problems.rows().size();
            if (json) {
                out().println(Json.object("problems", problems.objects()));
            } else {
                out().println(
                                count == 0
                                        ? "No problems found."
                                        : problems.text() + "\n\nFound " + Amounts.count(count, "problem") + ".");
            }
            return count == 0 ? Main.OK : Main.FAILED;
        }
    }
}
