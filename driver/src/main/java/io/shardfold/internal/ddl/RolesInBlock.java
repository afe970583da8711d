package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.schema.Roles;
import io.shardfold.internal.schema.Roles.ServerRole;
import io.shardfold.internal.sql.lex.Token;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Follows what a DO block does to the roles that it names. Other roles are not looked at: they belong to the whole
 * server, and a change to one may be another database's doing.
 */
final class RolesInBlock {
    private static final Set<String> ROLE_WORDS = Set.of("role", "user", "group", "grant", "revoke");

    private final UtilityCommand command;
    private final Set<String> names;
    private final Map<String, ServerRole> before;
    private Map<String, ServerRole> after = Map.of();

    RolesInBlock(UtilityCommand command, List<Token> tokens) throws SQLException {
        this.command = command;
        this.names = tokens.stream().noneMatch(token -> token.isAny(ROLE_WORDS))
                ? Set.of()
                : tokens.stream().map(Token::value).collect(Collectors.toSet());
        this.before = read();
    }

    /** Runs the block on home, and copies its new roles, which the nodes need before they get its grants. */
    Result runBlock() throws SQLException {
        Result result = command.onHome();
        after = read();
        for (ServerRole old : before.values()) {
            ServerRole now = after.get(old.name());
            if (now != null
                    && !(now.attributes().equals(old.attributes())
                            && now.settings().equals(old.settings())
                            && now.memberships().containsAll(old.memberships()))) {
                throw Errors.refusal(
                        "a DO block cannot alter role %s or revoke a role from it".formatted(old.name()),
                        "Run ALTER ROLE and REVOKE as statements of their own, which follow to the nodes.");
            }
        }
        if (!after.equals(before)) {
            Roles.copy(command.context(), command.nodes(), Roles.read(command.home(), after.keySet()));
        }
        return result;
    }

    /** Comes after the nodes have given up what those roles had. */
    void dropGone() throws SQLException {
        List<String> gone = before.keySet().stream()
                .filter(name -> !after.containsKey(name))
                .toList();
        if (!gone.isEmpty()) {
            RoleCommands.onOtherServers(command, "DROP ROLE IF EXISTS " + Quote.names(gone));
        }
    }

    private Map<String, ServerRole> read() throws SQLException {
        return names.isEmpty()
                ? Map.of()
                : Roles.read(command.home(), names).stream()
                        .filter(role -> names.contains(role.name()))
                        .collect(Collectors.toMap(ServerRole::name, role -> role));
    }
}
