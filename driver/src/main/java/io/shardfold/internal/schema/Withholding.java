package io.shardfold.internal.schema;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.schema.SchemaSync.Difference;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.NodeClocks;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * Keeps a node from telling a role more than one PostgreSQL would. Any role can log in to a node, where a view of the
 * total payroll could show one person's salary. So the nodes have such views, and such SECURITY DEFINER routines, in
 * {@link WithheldForms forms} that test each caller. Grants and memberships therefore need no attention.
 */
public final class Withholding {
    private static final String COPIES = SqlFile.read(SchemaSync.class, "copies.sql");

    /** @param digest tells this form from others; empty for home's own */
    private record Form(SchemaObject object, String statement, String digest) {}

    /** A view or routine on a node. */
    private record OnNode(String target, String digest, boolean owned) {}

    private final Map<String, Form> forms = new HashMap<>();

    /** The forms that the session's map calls for. */
    Withholding(StatementContext context, Connection home) throws SQLException {
        ShardMap map = context.map();
        boolean sharded = map.relations().stream().anyMatch(relation -> relation.key() != null);
        List<SchemaObject> all = HomeDefinitions.read(home).objects(EnumSet.of(ObjectKind.VIEW, ObjectKind.ROUTINE));
        NodeClocks clocks = new NodeClocks(all);
        for (SchemaObject onHome : all) {
            SchemaObject object = clocks.onNode(onHome);
            Optional<String> withheld = sharded ? WithheldForms.of(object, map) : Optional.empty();
            String statement = withheld.orElse(Objects.requireNonNull(object.definition()));
            forms.put(
                    object.target(),
                    new Form(
                            object, statement, withheld.map(Withholding::digest).orElse("")));
        }
    }

    /** Call it in the transaction of a change, when the nodes and the map have all of it, its unique keys included. */
    public static void reconcile(StatementContext context) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        Withholding wanted = new Withholding(context, home);
        if (!wanted.forms.isEmpty()) {
            context.onEach(Node.all(home), Access.WRITE, wanted::apply);
        }
    }

    List<Difference> differences(Node node, Connection connection) throws SQLException {
        return stale(connection).stream()
                .map(this::formOf)
                .filter(form -> !form.digest().isEmpty())
                .map(form -> new Difference(
                        node, form.object().toString(), "may show this node's part of its result to any role"))
                .toList();
    }

    /** Changes the copies on one node that have another form, inside a transaction. */
    Node apply(Node node, Connection connection) throws SQLException {
        SchemaSync.awaitEarlierChange(connection);
        List<String> statements = new ArrayList<>();
        for (OnNode copy : stale(connection)) {
            Form form = formOf(copy);
            SchemaObject object = form.object();
            if (copy.owned()) {
                String note = form.digest().isEmpty() ? null : "shardfold " + form.digest() + " " + object.definition();
                statements.add(form.statement());
                statements.add("COMMENT ON %s %s IS %s"
                        .formatted(object.kind().keyword(), object.target(), Quote.literal(note)));
            } else if (!form.digest().isEmpty()) {
                throw Errors.refusal(
                        "%s would show each node's part of its result, and only its owner can prevent that"
                                .formatted(object),
                        "Do this as a role that is also a member of that owner.");
            }
        }
        SchemaSql.execute(connection, NodeBuilder.BUILDING, statements);
        return node;
    }

    private List<OnNode> stale(Connection node) throws SQLException {
        return SchemaSql.catalog(node, COPIES, OnNode.class).stream()
                .filter(copy -> forms.containsKey(copy.target())
                        && !formOf(copy).digest().equals(copy.digest()))
                .toList();
    }

    private Form formOf(OnNode copy) {
        return Objects.requireNonNull(forms.get(copy.target()));
    }

    private static String digest(String statement) {
        return UUID.nameUUIDFromBytes(statement.getBytes(StandardCharsets.UTF_8))
                .toString();
    }
}
