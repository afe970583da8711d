package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.NodeWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/**
 * The guards that make mistakes loud. A node rejects a row of a bucket that it does not own, and any write to its copy
 * of a reference table. A shell on home rejects reads and writes from any client. The SQL is in {@code all-guards.sql}
 * and {@code all-shells.sql}.
 */
public final class Guards {
    private static final String MAINTENANCE = "shardfold.maintenance";
    private static final String SHELL_GUARDS = SqlFile.read(SchemaSync.class, "shell-guards.sql");
    private static final String TRIPWIRE = "shardfold_tripwire";
    private static final Set<String> GUARDS =
            Set.of(TRIPWIRE, "shardfold_shell", "shardfold_bucket", "shardfold_reference");
    private static final String ON_HOME =
            "Code runs there that the driver cannot run itself: a rule, a policy, a check, an operator, another language,"
                    + " or another role's SECURITY DEFINER function. Use the table from a statement, a trigger, or a function in SQL or PL/pgSQL.";
    private static final Pattern QUOTED = Pattern.compile("\"(.+)\"");
    private static final Pattern LAST_QUOTED = Pattern.compile("\"([^\"]+)\"[^\"]*$");

    /** The limit that {@code confine_sequence} gives a copy that must not be drawn from. */
    private static final String USED_UP = "(-32767)";

    private record GuardChange(String table, String statement) {}

    private Guards() {}

    /** Disarms a server's guards for the length of the work, inside a transaction. They still stop triggers. */
    public static <T extends @Nullable Object> T maintenance(Connection server, SqlWork<T> work) throws SQLException {
        return SchemaSql.with(server, Map.of(MAINTENANCE, "on"), work);
    }

    /** The work of running statements so on a node. */
    public static NodeWork<Node> unguarded(List<String> statements) {
        return (node, server) -> {
            SchemaSql.execute(server, Map.of(MAINTENANCE, "on"), statements);
            return node;
        };
    }

    /** Lets DDL scan a shell, as CREATE INDEX must, inside a transaction. A function that it calls still may not. */
    public static <T extends @Nullable Object> T allowingDdl(Connection home, SqlWork<T> work) throws SQLException {
        return SchemaSql.with(home, Map.of(MAINTENANCE, "ddl"), work);
    }

    /** The same for a statement such as VACUUM, which cannot run in a transaction. */
    public static <T extends @Nullable Object> T allowingDdlAlone(Connection home, SqlWork<T> work)
            throws SQLException {
        SchemaSql.execute(home, "SET " + MAINTENANCE + " = ddl");
        try {
            return work.run();
        } finally {
            if (!home.isClosed()) {
                SchemaSql.execute(home, "RESET " + MAINTENANCE);
            }
        }
    }

    /** A refusal that names the table and the remedy if a guard raised this error, otherwise the error itself. */
    public static SQLException translate(SQLException error, ShardMap map) {
        ServerErrorMessage sent = Errors.sent(error);
        Refusal refusal = sent == null ? null : explain(sent, map);
        if (refusal == null) {
            return error;
        }
        SQLException translated = refusal.toException();
        translated.initCause(error);
        return translated;
    }

    /** Whether a guard raised this error. */
    public static boolean raised(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return sent != null && GUARDS.contains(String.valueOf(sent.getConstraint()));
    }

    /** The name of the shell, if its tripwire raised this error. */
    public static Optional<String> shellReadBy(SQLException error) {
        return Optional.ofNullable(Errors.sent(error))
                .filter(sent -> TRIPWIRE.equals(sent.getConstraint()))
                .map(sent -> sent.getTable());
    }

    /** Takes the guards off the tables on home that are no shells, and returns the names of those tables. */
    static Set<String> releaseLocalTables(Connection home) throws SQLException {
        return change(home, CatalogScope.EVERYTHING, "NOT adds");
    }

    /** The same for the session's temporary tables alone. */
    public static void releaseTemporaryTables(Connection home) throws SQLException {
        change(home, new CatalogScope(Set.of()), "NOT adds");
    }

    /** The part of that which makes no client wait. The other guard lets maintenance pass. */
    public static void removeTripwires(Connection home) throws SQLException {
        change(home, CatalogScope.EVERYTHING, "starts_with(statement, 'DROP STATISTICS ')");
    }

    /** Leaves guards on exactly the shells, and puts change capture on the reference tables. */
    static void guardHome(Connection home, CatalogScope scope) throws SQLException {
        change(home, scope, "true");
        SchemaSql.execute(home, "SELECT shardfold.reconcile_capture()");
    }

    private static Set<String> change(Connection home, CatalogScope scope, String which) throws SQLException {
        List<GuardChange> changes =
                SchemaSql.catalog(home, scope, SHELL_GUARDS.replace("{which}", which), GuardChange.class);
        SchemaSql.execute(home, changes.stream().map(GuardChange::statement).toList());
        return changes.stream().map(GuardChange::table).collect(Collectors.toSet());
    }

    private static @Nullable Refusal explain(ServerErrorMessage sent, ShardMap map) {
        String table = String.valueOf(sent.getTable());
        return switch (String.valueOf(sent.getConstraint())) {
            case TRIPWIRE ->
                new Refusal("sharded table %s was used on home, which has none of its rows".formatted(table), ON_HOME);
            case "shardfold_shell" ->
                new Refusal(
                        "sharded table %s was written on home, which has none of its rows".formatted(table), ON_HOME);
            case "shardfold_bucket" ->
                new Refusal(
                        "a row of sharded table %s would end up on a node that does not own its shard key"
                                .formatted(table),
                        "A cascade, a conversion or code in another language can write only rows whose shard key belongs to its own node."
                                + " Write other rows with an INSERT or UPDATE of their own.");
            case "shardfold_reference" ->
                new Refusal(
                        "reference table %s was written on a node, which has only a copy".formatted(table),
                        "Write the table with a statement of its own.");
            default -> "23503".equals(sent.getSQLState()) ? checkedAgainstShell(sent, map) : missingOnNode(sent, map);
        };
    }

    /** A key to a sharded table gets its stand-in only when the code that made it has ended. Until then home checks it. */
    private static @Nullable Refusal checkedAgainstShell(ServerErrorMessage sent, ShardMap map) {
        Matcher parent = LAST_QUOTED.matcher(String.valueOf(sent.getDetail()));
        Predicate<String> sharded = name -> map.named(name).stream().anyMatch(table -> table.key() != null);
        return sent.getWhere() == null
                        || !parent.find()
                        || !sharded.test(parent.group(1))
                        || sharded.test(String.valueOf(sent.getTable()))
                ? null
                : new Refusal(
                        "foreign key %s was checked on home, which has no rows of sharded table %s"
                                .formatted(sent.getConstraint(), parent.group(1)),
                        "Add the key in a statement of its own, not in a function or DO block.");
    }

    private static @Nullable Refusal missingOnNode(ServerErrorMessage sent, ShardMap map) {
        String message = String.valueOf(sent.getMessage());
        Matcher quoted = QUOTED.matcher(message);
        if (!quoted.find()) {
            return null;
        }
        String name = quoted.group(1);
        if ("2200H".equals(sent.getSQLState()) && message.contains(USED_UP)) {
            return new Refusal(
                    "sequence %s cannot be used on a node, where its values could collide with another node's"
                            .formatted(name),
                    "Draw the value in a statement, a column default, a trigger, or a function in SQL or PL/pgSQL.");
        }
        if ("42P01".equals(sent.getSQLState()) && sent.getWhere() != null && isLocal(name, map)) {
            return new Refusal(
                    "local table %s was used on a node, which does not have it".formatted(name),
                    "Code runs there that the driver cannot run itself, so make %s a reference table, or write the code in PL/pgSQL."
                            .formatted(name));
        }
        return null;
    }

    private static boolean isLocal(String name, ShardMap map) {
        return map.relations().stream()
                .anyMatch(relation -> relation.placement() == Relation.Placement.LOCAL
                        && (name.equals(relation.name()) || name.equals(relation.schema() + "." + relation.name())));
    }
}
