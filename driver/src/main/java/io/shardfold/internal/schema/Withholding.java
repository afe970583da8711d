package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.SchemaSync.Difference;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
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
    private static final String COPIES = SchemaSql.file("copies");

    /** @param digest tells this form from others; empty for home's own */
    private record Form(SchemaObject object, String statement, String digest) {}

    /** A view or routine on a node. */
    private record Copy(String target, String digest, boolean owned) {}

    private final Map<String, Form> forms = new HashMap<>();

    /** The forms that the session's map calls for. */
    public Withholding(Session session, Connection home) throws SQLException {
        ShardMap map = session.map();
        boolean sharded = map.relations().stream().anyMatch(relation -> relation.key() != null);
        for (SchemaObject object :
                SchemaSql.readingCatalogs(home, () -> ObjectReader.read(home, EnumSet.of(Kind.VIEW, Kind.ROUTINE)))) {
            Optional<String> withheld = sharded ? WithheldForms.of(object, map) : Optional.empty();
            String statement = withheld.orElse(Objects.requireNonNull(object.definition()));
            forms.put(
                    object.target(),
                    new Form(
                            object, statement, withheld.map(Withholding::digest).orElse("")));
        }
    }

    /** Call it in the transaction of a change, when the nodes and the map have all of it, its unique keys included. */
    public static void reconcile(Session session) throws SQLException {
        Connection home = session.use(Node.HOME, Access.WRITE);
        Withholding wanted = new Withholding(session, home);
        if (!wanted.forms.isEmpty()) {
            session.onEach(NodeShare.nodes(NodeShare.read(home)), Access.WRITE, wanted::apply);
        }
    }

    static List<Difference> differences(Session session) throws SQLException {
        Connection home = session.use(Node.HOME, Access.READ);
        Withholding wanted = new Withholding(session, home);
        List<Difference> differences = new ArrayList<>();
        for (Node node : NodeShare.nodes(NodeShare.read(home))) {
            for (Copy copy : wanted.stale(session.use(node, Access.READ))) {
                Form form = wanted.formOf(copy);
                if (!form.digest().isEmpty()) {
                    differences.add(new Difference(
                            node, form.object().toString(), "may show this node's part of its result to any role"));
                }
            }
        }
        return differences;
    }

    /** Changes the copies on one node that have another form, inside a transaction. */
    public Node apply(Node node, Connection connection) throws SQLException {
        SchemaSync.awaitEarlierChange(connection);
        List<String> statements = new ArrayList<>();
        for (Copy copy : stale(connection)) {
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
        if (!statements.isEmpty()) {
            SchemaSql.with(connection, NodeBuilder.BUILDING, () -> {
                SchemaSql.execute(connection, statements);
                return node;
            });
        }
        return node;
    }

    private List<Copy> stale(Connection node) throws SQLException {
        return SchemaSql.readingCatalogs(
                        node,
                        () -> Rows.query(
                                node, COPIES, row -> new Copy(row.getString(1), row.getString(2), row.getBoolean(3))))
                .stream()
                .filter(copy -> forms.containsKey(copy.target())
                        && !formOf(copy).digest().equals(copy.digest()))
                .toList();
    }

    private Form formOf(Copy copy) {
        return Objects.requireNonNull(forms.get(copy.target()));
    }

    private static String digest(String statement) {
        return UUID.nameUUIDFromBytes(statement.getBytes(StandardCharsets.UTF_8))
                .toString();
    }
}
