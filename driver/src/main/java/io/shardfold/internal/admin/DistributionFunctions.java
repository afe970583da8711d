package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.KeyPlacement;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The admin functions that say how a function or a foreign key is distributed, each in one transaction. */
final class DistributionFunctions {
    /** Only input arguments count, and {@code proargnames} has the output ones among them. */
    private static final String ARGUMENTS = """
            SELECT coalesce(a.name, ''), format_type(a.type, NULL), shardfold.key_kind(a.type)
            FROM pg_proc f,
                 unnest(coalesce(f.proallargtypes, f.proargtypes::oid[]), f.proargmodes, f.proargnames)
                     WITH ORDINALITY a (type, mode, name, position)
            WHERE f.oid = ?::oid AND (coalesce(a.mode, 'i') IN ('i', 'b', 'v') OR f.prokind = 'p')
            ORDER BY a.position
            """;

    private record InputArgument(
            String name, String type, @Nullable String keyKind) {}

    private final StatementContext context;
    private final Connection home;

    DistributionFunctions(StatementContext context) throws SQLException {
        SchemaSync.lock(context);
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
    }

    private boolean hasNodes() throws SQLException {
        return !Node.all(home).isEmpty();
    }

    /** Has the driver check a key that the nodes have checked so far. It does nothing to a key that needs no such help. */
    void allowCrossing(AdminCall call) throws SQLException {
        NamedRelation table = NamedRelation.read(home, call.oid(0, "table_name"));
        String name = call.text(1, "constraint_name");
        String exists =
                "SELECT EXISTS (SELECT FROM shardfold.foreign_keys WHERE relation = ?::oid AND name = ? AND NOT inherited)";
        if (!Rows.test(home, exists, table.oid(), name)) {
            throw Errors.server(
                    "42704",
                    "table %s has no foreign key \"%s\"".formatted(table.name(), name),
                    "The view shardfold.constraints lists its keys. For a partition, name the partitioned table.");
        }
        if (hasNodes()) {
            Ddl.letKeyCross(context, table.oid(), name);
        } else {
            KeyPlacement.letCross(home, table.oid(), name);
        }
    }

    /** Records which argument routes a function's calls. Without an argument's name, takes that back. */
    void distributeFunction(AdminCall call) throws SQLException {
        long oid = call.oid(0, "function_name");
        Integer keyArgument = call.optional(1).isPresent() ? keyArgument(call, oid) : null;
        Rows.run(home, "SELECT shardfold.declare_function(?::oid, ?::int)", oid, keyArgument);
        if (hasNodes()) {
            context.maintenance().schemaChanged();
            SchemaSync.reconcile(context, () -> {});
        }
    }

    private int keyArgument(AdminCall call, long oid) throws SQLException {
        String signature = Rows.text(home, "SELECT ?::oid::regprocedure::text", oid);
        String name = call.text(1, "distribution_arg_name");
        List<InputArgument> arguments = Rows.records(home, ARGUMENTS, InputArgument.class, oid);
        int index = IntStream.range(0, arguments.size())
                .filter(i -> name.equals("$" + (i + 1))
                        || (!name.isEmpty() && name.equals(arguments.get(i).name())))
                .findFirst()
                .orElseThrow(() -> Errors.server(
                        "22023",
                        "function %s has no argument \"%s\"".formatted(signature, name),
                        "Give the name of an input argument, or its position as in '$1'."));
        InputArgument key = arguments.get(index);
        if (key.keyKind() == null) {
            throw Errors.refusal(
                    "argument \"%s\" of function %s cannot be a shard key, as it has type %s"
                            .formatted(name, signature, key.type()),
                    "Choose an argument of " + NamedRelation.KEY_TYPES);
        }
        if (call.optional(2).isPresent()) {
            NamedRelation.read(home, call.oid(2, "colocate_with")).requireColocatedWith(key.keyKind(), signature);
        }
        return index;
    }
}
