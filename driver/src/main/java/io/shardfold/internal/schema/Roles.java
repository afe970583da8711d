package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives the nodes the roles that home's database uses. A role belongs to a server and not to a database, so it is made
 * once on each, and one that a server already has keeps its attributes and its password.
 */
public final class Roles {
    private static final String QUERY = SqlFile.read(SchemaSync.class, "roles.sql");
    private static final String SERVER = """
            SELECT pg_catalog.concat(EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time()), ':', pg_catalog.current_setting('port'))""";

    /** {@code settings} and {@code memberships} are statements. */
    public record ServerRole(
            String name, boolean canLogIn, String attributes, List<String> settings, List<String> memberships) {
        /** Which of the attributes that lift grants or policies this role has, and the other lacks. */
        private List<String> powersBeyond(ServerRole other) {
            return other.attributes.contains("SUPERUSER")
                    ? List.of()
                    : Stream.of("SUPERUSER", "BYPASSRLS")
                            .filter(power -> attributes.contains(power) && !other.attributes.contains(power))
                            .toList();
        }
    }

    private Roles() {}

    /** The roles of these names, their members, and all that any of those are members of. */
    public static List<ServerRole> read(Connection server, Collection<String> names) throws SQLException {
        return SchemaSql.catalog(server, QUERY, ServerRole.class, names.toArray(String[]::new), false);
    }

    /** One node of each server other than home's. */
    public static List<Node> otherServers(StatementContext context, List<Node> nodes) throws SQLException {
        Set<String> seen = new HashSet<>();
        seen.add(Rows.text(context.use(Node.HOME, Access.READ), SERVER));
        List<Node> distinct = new ArrayList<>();
        for (Node node : nodes) {
            if (seen.add(Rows.text(context.use(node, Access.READ), SERVER))) {
                distinct.add(node);
            }
        }
        return distinct;
    }

    /** Copies every role that owns or was granted something. */
    static void copyUsers(StatementContext context, List<Node> nodes) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        List<ServerRole> users = SchemaSql.catalog(home, QUERY, ServerRole.class, new String[0], true);
        String login = home.getMetaData().getUserName();
        if (users.stream().anyMatch(role -> !role.name().equals(login))) {
            Map<Node, Map<String, ServerRole>> held = copy(context, nodes, users);
            for (ServerRole role : users) {
                if (!role.name().equals(login)) {
                    refuseGreaterPowers(role, held);
                }
            }
        }
    }

    /** A node would show such a role rows that home's grants and policies hide. */
    private static void refuseGreaterPowers(ServerRole role, Map<Node, Map<String, ServerRole>> held)
            throws SQLException {
        for (Map.Entry<Node, Map<String, ServerRole>> node : held.entrySet()) {
            List<String> powers =
                    node.getValue().getOrDefault(role.name(), role).powersBeyond(role);
            if (!powers.isEmpty()) {
                throw Errors.refusal(
                        "role %s has %s on %s, but not on home"
                                .formatted(role.name(), String.join(" and ", powers), node.getKey()),
                        "Give it the same attributes on all servers, with ALTER ROLE.");
            }
        }
    }

    /**
     * Makes the roles and memberships that are missing. Where the current role may not, that is only a warning: a
     * statement that needs one of them fails by itself.
     *
     * @return those of the roles that each node had already, by name
     */
    public static Map<Node, Map<String, ServerRole>> copy(
            StatementContext context, List<Node> nodes, List<ServerRole> roles) throws SQLException {
        List<String> names = roles.stream().map(ServerRole::name).toList();
        Map<Node, Map<String, ServerRole>> held = new HashMap<>();
        boolean complete = true;
        for (Node node : nodes) {
            Map<String, ServerRole> there = new HashMap<>();
            read(context.use(node, Access.READ), names).forEach(role -> there.put(role.name(), role));
            held.put(node, there);
            complete &= there.keySet().containsAll(names)
                    && missingMemberships(roles, there).isEmpty();
        }
        for (Node node : complete ? List.<Node>of() : otherServers(context, nodes)) {
            Map<String, ServerRole> there = Objects.requireNonNull(held.get(node));
            for (ServerRole role : roles) {
                if (!there.containsKey(role.name())) {
                    create(context, node, role);
                }
            }
            for (String grant : missingMemberships(roles, there)) {
                attempt(context, node, List.of(grant), "run " + grant);
            }
        }
        return held;
    }

    private static List<String> missingMemberships(List<ServerRole> roles, Map<String, ServerRole> held) {
        Set<String> present = held.values().stream()
                .flatMap(role -> role.memberships().stream())
                .collect(Collectors.toSet());
        return roles.stream()
                .flatMap(role -> role.memberships().stream())
                .filter(grant -> !present.contains(grant))
                .toList();
    }

    /** Only a superuser can read a password's hash. */
    private static void create(StatementContext context, Node node, ServerRole role) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        boolean readable = Rows.test(home, "SELECT pg_catalog.has_table_privilege('pg_catalog.pg_authid', 'SELECT')");
        String hash = readable
                ? Rows.text(home, "SELECT rolpassword FROM pg_catalog.pg_authid WHERE rolname = ?", role.name())
                : null;
        List<String> statements = new ArrayList<>();
        statements.add("CREATE ROLE %s %s PASSWORD %s"
                .formatted(Quote.name(role.name()), role.attributes(), Quote.literal(hash)));
        statements.addAll(role.settings());
        if (attempt(context, node, statements, "create role " + role.name()) && role.canLogIn() && !readable) {
            context.warn(new SQLWarning(
                    "role %s was created on %s without a password; set one with ALTER ROLE"
                            .formatted(role.name(), node),
                    "01000"));
        }
    }

    private static boolean attempt(StatementContext context, Node node, List<String> statements, String what)
            throws SQLException {
        Optional<SQLException> failure = SchemaSql.attempt(context.use(node, Access.WRITE), statements);
        failure.ifPresent(error -> context.warn(
                new SQLWarning("could not %s on %s: %s".formatted(what, node, error.getMessage()), "01000")));
        return failure.isEmpty();
    }
}
