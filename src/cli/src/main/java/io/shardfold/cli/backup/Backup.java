package io.shardfold.cli.backup;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.move.MoverLock;
import io.shardfold.internal.session.Repetition;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.sql.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dumps all servers at once, each in its part of one {@link ClusterSnapshot}. */
public final class Backup {
    /** A line of {@code pg_restore --list}: the entry's number, and then its object's catalog and OID. */
    private static final Pattern ENTRY = Pattern.compile("\\d+; (\\d+ \\d+) .*", Pattern.DOTALL);

    private final Programs programs;
    private final Properties connection;
    private final BackupFolder folder;
    private final Progress progress;
    private int tablesBegun;

    /** {@code connection} has pgjdbc's properties for home, its address among them. */
    public Backup(Programs programs, Properties connection, Path path, Progress progress) throws IOException {
        this.programs = programs;
        this.connection = connection;
        this.folder = BackupFolder.create(path);
        this.progress = progress;
    }

    /** A move could not get past the dumps' locks and snapshots, so the two take turns. */
    public BackupFolder.Summary take(Session session) throws SQLException, IOException {
        for (String limit : List.of(
                "statement_timeout", "lock_timeout", "idle_session_timeout", "idle_in_transaction_session_timeout")) {
            session.control(Source.canonical("SET " + limit + " = 0"), 0);
        }
        try (ClusterSnapshot snapshot = new ClusterSnapshot()) {
            session.statement(0, Repetition.NEVER, context -> {
                context.maintenance().perform(() -> {
                    MoverLock.untilDisconnect(context.use(Node.HOME, Access.READ));
                    snapshot.open(context);
                });
                return snapshot;
            });
            return write(snapshot);
        }
    }

    private BackupFolder.Summary write(ClusterSnapshot snapshot) throws SQLException, IOException {
        List<Node> servers = snapshot.servers().stream()
                .filter(server -> server.isHome() || !snapshot.tablesOn(server).isEmpty())
                .toList();
        int tables = servers.stream()
                .mapToInt(server -> snapshot.tablesOn(server).size())
                .sum();
        List<Programs.Running> dumps = new ArrayList<>();
        try {
            for (Node server : servers) {
                dumps.add(programs.start(
                        "pg_dump",
                        arguments(snapshot, server),
                        Programs.connection(connection, server, snapshot.hasStandardStrings(server)),
                        line -> follow(line, tables)));
            }
            for (int i = 0; i < dumps.size(); i++) {
                awaitDump(servers.get(i), dumps.get(i));
            }
        } finally {
            dumps.forEach(Programs.Running::close);
        }
        Files.write(folder.placement(), Rows.texts(snapshot.home(), SqlFile.read(Backup.class, "placement.sql")));
        Files.write(folder.keys(), Rows.texts(snapshot.home(), SqlFile.read(Backup.class, "keys.sql")));
        Files.write(folder.entries(), usersEntries(snapshot));
        BackupFolder.Summary summary = new BackupFolder.Summary(
                snapshot.time(),
                tables,
                servers.stream()
                        .filter(server -> !server.isHome())
                        .map(Node::id)
                        .toList());
        folder.seal(summary);
        return summary;
    }

    private List<String> arguments(ClusterSnapshot snapshot, Node server) {
        List<String> arguments = new ArrayList<>(List.of(
                "--snapshot=" + snapshot.id(server),
                "--file=" + folder.dump(server.id()),
                "--format=custom",
                "--compress=1",
                "--encoding=UTF8",
                "--no-password",
                "--verbose",
                // Whoever has queued for a table behind the snapshot's lock would keep pg_dump waiting for ever.
                "--lock-wait-timeout=20000"));
        if (server.isHome()) {
            arguments.addAll(List.of("--exclude-schema=shardfold", "--exclude-schema=shardfold_owners"));
        } else {
            arguments.addAll(List.of("--data-only", "--strict-names"));
            snapshot.tablesOn(server).forEach(table -> arguments.add("--table=" + table.pattern()));
        }
        return arguments;
    }

    private synchronized void follow(String message, int tables) {
        if (message.contains("dumping contents of table")) {
            progress.show(tablesBegun++, tables);
        }
    }

    private static void awaitDump(Node server, Programs.Running dump) throws IOException {
        try {
            dump.awaitSuccess();
        } catch (IOException e) {
            throw new IOException("on %s, %s".formatted(server, e.getMessage()), e);
        }
    }

    /** A restore makes the guards that its own cluster needs. */
    private List<String> usersEntries(ClusterSnapshot snapshot) throws SQLException, IOException {
        Set<String> guards = Set.copyOf(Rows.texts(snapshot.home(), SqlFile.read(Backup.class, "guards.sql")));
        try (Programs.Running contents = programs.read(folder.dump(Node.HOME.id()), "--list")) {
            return contents.text()
                    .lines()
                    .filter(line -> {
                        Matcher entry = ENTRY.matcher(line);
                        return entry.matches() && !guards.contains(entry.group(1));
                    })
                    .toList();
        }
    }
}
