package io.shardfold.internal.admin;

import io.shardfold.internal.claims.Claims;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.move.Inspection;
import io.shardfold.internal.move.Layout;
import io.shardfold.internal.move.Table;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Looks for what the guards should have made impossible. It changes nothing, and clients keep working meanwhile. */
final class Verifier {
    private final Session session;
    private final List<ReportRow> problems = new ArrayList<>();

    Verifier(Session session) {
        this.session = session;
    }

    /** A check is left out when an earlier one has found that it cannot work. */
    List<ReportRow> problems() throws SQLException {
        // No bucket and no table changes while this is held.
        SchemaSync.lock(session);
        Connection home = session.use(Node.HOME, Access.READ);
        List<Node> nodes = Node.all(home);
        if (!allPresent(nodes)) {
            return problems;
        }
        for (Node node : nodes) {
            CollationVersions.difference(home, session.use(node, Access.READ))
                    .ifPresent(problem -> report("collation", node, node.toString(), problem));
        }
        for (SchemaSync.Difference difference : SchemaSync.differences(session)) {
            report("schema", difference.node(), difference.object(), difference.problem());
        }
        Layout layout = Layout.read(home);
        for (Table table : Table.sharded(home)) {
            findStrayRows(table, Node.HOME, List.of());
            for (Node node : nodes) {
                findStrayRows(table, node, layout.bucketsOf(node.id()));
            }
        }
        for (Table table : Table.reference(home)) {
            compareCopies(table, nodes);
        }
        if (problems.stream().noneMatch(Verifier::isAboutSchema)) {
            compareClaims(home, nodes);
        }
        return problems;
    }

    private boolean allPresent(List<Node> nodes) throws SQLException {
        for (Node node : nodes) {
            try {
                // Apart, since a failure on the session's own connection would abort the transaction.
                session.connectAside(node).close();
            } catch (SQLException e) {
                report("node", node, node.toString(), String.valueOf(e.getMessage()));
            }
        }
        return problems.isEmpty();
    }

    /** Rows and their claims are on different nodes, so a mismatch is confirmed with writers locked out. */
    private void compareClaims(Connection home, List<Node> nodes) throws SQLException {
        if (Claims.verify(session).isEmpty()) {
            return;
        }
        List<Table> sharded = Table.sharded(home);
        for (Node node : nodes) {
            Table.lock(session.use(node, Access.READ), sharded, "SHARE");
        }
        for (Claims.Mismatch mismatch : Claims.verify(session)) {
            problems.add(ReportRow.of("claims", null, mismatch.table().sqlName(), mismatch.problem()));
        }
    }

    private void findStrayRows(Table table, Node node, List<Integer> owned) throws SQLException {
        Connection server = session.use(node, Access.READ);
        if (!Inspection.hasColumns(server, table)) {
            return;
        }
        long stray = Inspection.rowsOutside(server, table, owned);
        if (stray > 0) {
            report(
                    "rows",
                    node,
                    table.name(),
                    "%d %s on %s, which does not own %s"
                            .formatted(
                                    stray,
                                    stray == 1 ? "row is" : "rows are",
                                    node,
                                    stray == 1 ? "its bucket" : "their buckets"));
        }
    }

    /** A write that is being committed makes copies differ for a moment, so a difference is confirmed under a lock. */
    private void compareCopies(Table table, List<Node> nodes) throws SQLException {
        Connection home = session.use(Node.HOME, Access.READ);
        Inspection.Digest original = Inspection.digest(home, table);
        for (Node node : nodes) {
            Connection server = session.use(node, Access.READ);
            if (!Inspection.hasColumns(server, table)
                    || Inspection.digest(server, table).equals(original)) {
                continue;
            }
            Table.lock(home, List.of(table), "SHARE");
            Table.lock(server, List.of(table), "SHARE");
            original = Inspection.digest(home, table);
            Inspection.Digest copy = Inspection.digest(server, table);
            if (!copy.equals(original)) {
                report(
                        "reference",
                        node,
                        table.name(),
                        copy.rows() == original.rows()
                                ? "the copy on %s has other values than home".formatted(node)
                                : "the copy on %s has %d rows, and home has %d"
                                        .formatted(node, copy.rows(), original.rows()));
            }
        }
    }

    private static boolean isAboutSchema(ReportRow problem) {
        return "schema".equals(problem.values().get(0));
    }

    private void report(String kind, Node node, String object, String problem) {
        problems.add(ReportRow.of(kind, node.id(), object, problem));
    }
}
