package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.move.BucketOwners;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** {@code shardfold_verify}: looks for misplaced rows, and for definitions, copies and claims that differ. It changes nothing. */
final class ClusterVerifier {
    private final StatementContext context;
    private final List<List<?>> problems = new ArrayList<>();

    ClusterVerifier(StatementContext context) {
        this.context = context;
    }

    /** A check is left out when an earlier one has found that it cannot work. */
    List<List<?>> problems() throws SQLException {
        // No bucket and no table changes while this is held.
        SchemaSync.keepUnchanged(context);
        Connection home = context.use(Node.HOME, Access.READ);
        List<Node> nodes = Node.all(home);
        if (!allPresent(nodes)) {
            return problems;
        }
        for (Node node : nodes) {
            CandidateNode.collationDifference(home, context.use(node, Access.READ))
                    .ifPresent(problem -> report("collation", node, node.toString(), problem));
        }
        List<SchemaSync.Difference> differences = SchemaSync.differences(context);
        for (SchemaSync.Difference difference : differences) {
            report("schema", difference.node(), difference.object(), difference.problem());
        }
        ForeignKeys.differences(context)
                .forEach((node, keys) -> keys.forEach(
                        key -> report("schema", node, "foreign key " + key, "is not checked as home defines it")));
        BucketOwners layout = BucketOwners.read(home);
        for (MovableTable table : MovableTable.sharded(home, null)) {
            findStrayRows(table, Node.HOME, List.of());
            for (Node node : nodes) {
                findStrayRows(table, node, layout.bucketsOf(node.id()));
            }
        }
        for (MovableTable table : MovableTable.reference(home, null)) {
            compareCopies(table, nodes);
        }
        if (differences.isEmpty()) {
            compareClaims(home, nodes);
        }
        return problems;
    }

    private boolean allPresent(List<Node> nodes) throws SQLException {
        for (Node node : nodes) {
            try {
                // Apart, since a failure on the session's own connection would abort the transaction.
                context.side().connect(node).close();
            } catch (SQLException e) {
                report("node", node, node.toString(), String.valueOf(e.getMessage()));
            }
        }
        return problems.isEmpty();
    }

    /** Rows and their claims are on different nodes, so a mismatch is confirmed with writers locked out. */
    private void compareClaims(Connection home, List<Node> nodes) throws SQLException {
        if (Claims.verify(context).isEmpty()) {
            return;
        }
        List<MovableTable> sharded = MovableTable.sharded(home, null);
        for (Node node : nodes) {
            MovableTable.lock(context.use(node, Access.READ), sharded, "SHARE");
        }
        for (Claims.Mismatch mismatch : Claims.verify(context)) {
            problems.add(Arrays.asList("claims", null, mismatch.table().sqlName(), mismatch.problem()));
        }
    }

    private void findStrayRows(MovableTable table, Node node, List<Integer> owned) throws SQLException {
        Connection server = context.use(node, Access.READ);
        if (!table.hasColumnsOn(server)) {
            return;
        }
        long stray = table.rowsOutside(server, owned);
        if (stray > 0) {
            String problem = stray == 1
                    ? "%d row is on %s, which does not own its bucket"
                    : "%d rows are on %s, which does not own their buckets";
            report("rows", node, table.name(), problem.formatted(stray, node));
        }
    }

    /** A write that is being committed makes copies differ for a moment, so a difference is confirmed under a lock. */
    private void compareCopies(MovableTable table, List<Node> nodes) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        MovableTable.Digest original = table.digestOn(home);
        for (Node node : nodes) {
            Connection server = context.use(node, Access.READ);
            if (!table.hasColumnsOn(server) || table.digestOn(server).equals(original)) {
                continue;
            }
            MovableTable.lock(home, List.of(table), "SHARE");
            MovableTable.lock(server, List.of(table), "SHARE");
            original = table.digestOn(home);
            MovableTable.Digest copy = table.digestOn(server);
            if (!copy.equals(original)) {
                String problem = copy.rows() == original.rows()
                        ? "other values than home"
                        : "%d rows, and home has %d".formatted(copy.rows(), original.rows());
                report("reference", node, table.name(), "the copy on %s has %s".formatted(node, problem));
            }
        }
    }

    private void report(String kind, Node node, String object, String problem) {
        problems.add(Arrays.asList(kind, node.id(), object, problem));
    }
}
