package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.CommandOutcome;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.postgresql.util.ServerErrorMessage;

/** Runs a user's command on each node, and reports each outcome in the words that Citus uses. */
final class NodeCommands {
    private final StatementContext context;
    private final boolean autocommit;

    /**
     * Under autocommit each node runs the command by itself, so VACUUM works. In a transaction the command is part of
     * it: on a connection of its own it would not see that transaction's tables, and could wait for its locks forever.
     */
    NodeCommands(StatementContext context, boolean autocommit) {
        this.context = context;
        this.autocommit = autocommit;
    }

    List<List<?>> onWorkers(AdminCall call) throws SQLException {
        return run(call.text(0, "command"), call.flag(1, "parallel"));
    }

    /** The command's first two {@code %s} become the tables' names. */
    List<List<?>> onPlacements(AdminCall call) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        NamedRelation first = NamedRelation.read(home, call.oid(0, "table_name1"));
        NamedRelation second = NamedRelation.read(home, call.oid(1, "table_name2"));
        if (!first.placement().equals("reference") || !second.placement().equals("reference")) {
            second.requireColocatedWith(first.requireSharded(), first.name());
        }
        String command =
                Rows.text(home, "SELECT format(?, ?, ?)", call.text(2, "command"), first.name(), second.name());
        return run(command, call.flag(3, "parallel"));
    }

    private List<List<?>> run(String command, boolean parallel) throws SQLException {
        if (!autocommit
                && Source.split(command, false).stream().anyMatch(source -> source.kind() == Source.Kind.SESSION)) {
            throw Errors.refusal(
                    "a command for the nodes cannot control the caller's transaction or settings",
                    "Call the function outside a transaction.");
        }
        List<Node> nodes = context.map().nodes();
        List<List<?>> rows = new ArrayList<>();
        for (List<Node> together :
                parallel ? List.of(nodes) : nodes.stream().map(List::of).toList()) {
            rows.addAll(
                    autocommit
                            ? alone(together, command)
                            : context.onEach(
                                    together, Access.WRITE, (node, server) -> underSavepoint(node, server, command)));
        }
        return rows;
    }

    private List<List<?>> alone(List<Node> nodes, String command) throws SQLException {
        NameScope scope = context.scope();
        return context.side().inParallel(nodes, node -> alone(node, scope, command));
    }

    private List<?> alone(Node node, NameScope scope, String command) {
        try {
            return success(node, context.side().call(node, scope, server -> CommandOutcome.of(server, command)));
        } catch (SQLException e) {
            return failure(node, e);
        }
    }

    private static List<?> underSavepoint(Node node, Connection server, String command) throws SQLException {
        Rows.run(server, "SAVEPOINT shardfold_command");
        try {
            String result = CommandOutcome.of(server, command);
            Rows.run(server, "RELEASE shardfold_command");
            return success(node, result);
        } catch (SQLException e) {
            Rows.run(server, "ROLLBACK TO shardfold_command; RELEASE shardfold_command");
            return failure(node, e);
        }
    }

    private static List<?> success(Node node, String result) {
        return Arrays.asList(node.id(), node.host(), node.port(), true, result);
    }

    private static List<?> failure(Node node, SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return Arrays.asList(
                node.id(),
                node.host(),
                node.port(),
                false,
                sent == null ? error.getMessage() : "ERROR:  " + sent.getMessage());
    }
}
