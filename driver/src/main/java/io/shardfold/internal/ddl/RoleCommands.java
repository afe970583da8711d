package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.schema.Roles;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;

/**
 * CREATE, ALTER and DROP ROLE, and GRANT and REVOKE of a role. These are repeated as written, once on each server,
 * because a password can be read back only by a superuser.
 */
final class RoleCommands {
    private RoleCommands() {}

    static Result run(UtilityCommand command) throws SQLException {
        StatementContext context = command.context();
        return context.atomically(() -> {
            TokenCursor in = command.cursor();
            List<String> names = command.source().tokens().stream()
                    .filter(Token::isName)
                    .map(Token::value)
                    .toList();
            List<Roles.ServerRole> named = Roles.read(command.home(), names);
            Result result = command.onHome();
            if (!in.at("create")) {
                // The map names the owners of views, and the plans that go with it rely on what a role may read.
                context.maintenance().schemaChanged();
            }
            if (in.accept("drop")) {
                in.next();
                in.accept("if", "exists");
                onOtherServers(command, "DROP ROLE IF EXISTS " + Quote.names(in.list(in::name)));
                return result;
            }
            // A role that this database has not used so far may be missing there.
            Roles.copy(context, command.nodes(), named);
            if (in.accept("create")) {
                create(command, in.peek(1).value());
            } else {
                onOtherServers(command, command.source().canonical());
            }
            return result;
        });
    }

    static void onOtherServers(UtilityCommand command, String sql) throws SQLException {
        for (Node node : Roles.otherServers(command.context(), command.nodes())) {
            SchemaSql.execute(command.context().use(node, Access.WRITE), sql);
        }
    }

    /** A server that already has the role keeps it as it is, since other databases there may be using it. */
    private static void create(UtilityCommand command, String role) throws SQLException {
        StatementContext context = command.context();
        for (Node node : Roles.otherServers(context, command.nodes())) {
            Connection server = context.use(node, Access.WRITE);
            if (Roles.read(server, List.of(role)).isEmpty()) {
                SchemaSql.execute(server, command.source().canonical());
            } else {
                context.warn(new SQLWarning(
                        "role %s already exists on %s, and keeps its attributes there".formatted(role, node), "01000"));
                Roles.copy(context, List.of(node), Roles.read(command.home(), List.of(role)));
            }
        }
    }
}
