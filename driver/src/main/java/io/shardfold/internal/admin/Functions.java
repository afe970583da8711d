package io.shardfold.internal.admin;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Records which argument of a function routes its calls. The planner checks that its code keeps to that key. */
final class Functions {
    /** Only input arguments count, and {@code proargnames} has the output ones among them. */
    private static final String ARGUMENTS = """
            SELECT coalesce(a.name, ''), format_type(a.type, NULL), shardfold.key_kind(a.type)
            FROM pg_proc f,
                 unnest(coalesce(f.proallargtypes, f.proargtypes::oid[]), f.proargmodes, f.proargnames)
                     WITH ORDINALITY a (type, mode, name, position)
            WHERE f.oid = ?::oid AND (coalesce(a.mode, 'i') IN ('i', 'b', 'v') OR f.prokind = 'p')
            ORDER BY a.position
            """;

    private record Argument(
            String name, String type, @Nullable String keyKind) {}

    private final Session session;
    private final Connection home;

    Functions(Session session) throws SQLException {
        SchemaSync.lock(session);
        this.session = session;
        this.home = session.use(Node.HOME, Access.WRITE);
    }

    /** Without an argument's name, takes an earlier declaration back. */
    void distribute(AdminCall call) throws SQLException {
        Nodes.requireAny(home);
        long oid = call.oid(0, "function_name");
        Integer keyArgument = call.optional(1).isPresent() ? keyArgument(call, oid) : null;
        Rows.run(home, "SELECT shardfold.declare_function(?::oid, ?::int)", oid, keyArgument);
        session.schemaChanged();
        SchemaSync.reconcile(session);
    }

    private int keyArgument(AdminCall call, long oid) throws SQLException {
        String signature = Rows.one(home, "SELECT ?::oid::regprocedure::text", row -> row.getString(1), oid);
        String name = call.text(1, "distribution_arg_name");
        List<Argument> arguments = Rows.query(
                home, ARGUMENTS, row -> new Argument(row.getString(1), row.getString(2), row.getString(3)), oid);
        int index = IntStream.range(0, arguments.size())
                .filter(i -> name.equals("$" + (i + 1))
                        || (!name.isEmpty() && name.equals(arguments.get(i).name())))
                .findFirst()
                .orElseThrow(() -> Errors.server(
                        "22023",
                        "function %s has no argument \"%s\"".formatted(signature, name),
                        "Give the name of an input argument, or its position as in '$1'."));
        Argument key = arguments.get(index);
        if (key.keyKind() == null) {
            throw Errors.refusal(
                    "argument \"%s\" of function %s cannot be a shard key, as it has type %s"
                            .formatted(name, signature, key.type()),
                    "Choose an argument of an integer type, text, varchar or uuid.");
        }
        if (call.optional(2).isPresent()) {
            NamedRelation.read(home, call.oid(2, "colocate_with"))
                    .requireColocatedWith(new NamedRelation.Key(key.keyKind()), signature);
        }
        return index;
    }
}
