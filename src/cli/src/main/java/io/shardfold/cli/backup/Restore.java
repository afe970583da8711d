package io.shardfold.cli.backup;

import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.postgresql.PGConnection;

/**
 * Plays a backup through the driver, in one transaction on all servers, so that a failure leaves nothing. Tables are
 * distributed before the sharded rows come, and those go straight to their nodes. Indexes, keys and triggers come last.
 */
public final class Restore {
    /** The nodes follow a block of definitions in one step, however many it holds. */
    private static final int MOST_CHARACTERS_IN_A_BLOCK = 2_000_000;

    private final Programs programs;
    private final BackupFolder folder;
    private final BackupFolder.Summary summary;
    private final Connection target;
    private final boolean keepOwners;
    private final boolean toCluster;
    private final Progress progress;
    private final StringBuilder block = new StringBuilder();
    private final List<String> notes = new ArrayList<>();
    /** They wait until all foreign keys are there. */
    private final List<Source> constraintComments = new ArrayList<>();

    private int tablesDone;

    /** Checks the backup, and that the target is empty. */
    public Restore(Programs programs, BackupFolder folder, Connection target, boolean keepOwners, Progress progress)
            throws SQLException, IOException {
        this.programs = programs;
        this.folder = folder;
        this.summary = folder.verify();
        this.target = target;
        this.keepOwners = keepOwners;
        this.progress = progress;
        List<String> found = Rows.texts(target, SqlFile.read(Restore.class, "contents.sql"));
        if (!found.isEmpty()) {
            throw new SQLException(
                    "the database is not empty: it has %s. Restore into a new one.".formatted(found.get(0)));
        }
        this.toCluster = Catalog.version(target) > 0;
    }

    public BackupFolder.Summary summary() {
        return summary;
    }

    /** Gives what the user should know about the result. After a failure, the caller closes the connection. */
    public List<String> run() throws SQLException, IOException {
        target.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        target.setAutoCommit(false);
        if (!toCluster) {
            execute(PlainDatabase.BEFORE);
        }
        define("pre-data");
        load(Node.HOME.id());
        if (toCluster) {
            for (Source call : DumpScript.statements(Files.readString(folder.placement()))) {
                execute(call.canonical());
            }
        }
        for (int node : summary.nodes()) {
            load(node);
        }
        define("post-data");
        completeKeys();
        if (!toCluster) {
            Rows.texts(target, PlainDatabase.UNCHECKED)
                    .forEach(constraint ->
                            notes.add("Left out %s, which only Shardfold can declare.".formatted(constraint)));
            execute(PlainDatabase.AFTER);
        }
        execute("SET LOCAL client_min_messages = error; ANALYZE");
        target.commit();
        return notes;
    }

    private void completeKeys() throws SQLException, IOException {
        boolean hasNodes = toCluster && !Node.all(target).isEmpty();
        for (Source statement : DumpScript.statements(Files.readString(folder.keys()))) {
            if (hasNodes || statement.kind() != Source.Kind.QUERY) {
                execute(statement.canonical());
            }
        }
        for (Source comment : constraintComments) {
            addToBlock(comment);
        }
        endBlock();
    }

    private void define(String section) throws SQLException, IOException {
        try (Programs.Running script = readHome(section)) {
            for (Source statement : DumpScript.statements(script.text())) {
                Source written = DumpedTrigger.asWritten(statement);
                play(toCluster ? written : PlainDatabase.definition(written));
            }
        }
        endBlock();
    }

    private void load(int server) throws SQLException, IOException {
        boolean home = server == Node.HOME.id();
        try (Programs.Running data = home ? readHome("data") : programs.read(folder.dump(server))) {
            DumpScript script = new DumpScript(data.output());
            for (Optional<Source> next = script.next(); next.isPresent(); next = script.next()) {
                if (next.get().kind() == Source.Kind.COPY) {
                    endBlock();
                    script.copyRows(target.unwrap(PGConnection.class)
                            .getCopyAPI()
                            .copyIn(next.get().canonical()));
                    progress.show(++tablesDone, summary.tables());
                } else if (home) {
                    // A node's dump also sets its own copies of sequences, which mean nothing here.
                    play(next.get());
                }
            }
            data.awaitSuccess();
        }
        endBlock();
    }

    private Programs.Running readHome(String section) throws IOException {
        List<String> options = new ArrayList<>(List.of("--section=" + section, "--use-list=" + folder.entries()));
        if (!keepOwners) {
            options.addAll(List.of("--no-owner", "--no-privileges"));
        }
        return programs.read(folder.dump(Node.HOME.id()), options.toArray(String[]::new));
    }

    private void play(Source statement) throws SQLException {
        TokenCursor words = statement.cursor();
        if (words.at("begin") || words.at("commit")) {
            return; // They enclose the large objects.
        }
        if (words.at("refresh")) {
            endBlock();
            refresh(statement.canonical());
        } else if (statement.kind() == Source.Kind.SESSION || words.at("select", "pg_catalog", ".", "set_config")) {
            endBlock();
            execute(statement.canonical());
        } else if (words.at("comment", "on", "constraint")) {
            constraintComments.add(statement);
        } else {
            addToBlock(statement);
        }
    }

    private void addToBlock(Source statement) throws SQLException {
        block.append("EXECUTE ").append(Quote.literal(statement.canonical())).append(";\n");
        if (block.length() > MOST_CHARACTERS_IN_A_BLOCK) {
            endBlock();
        }
    }

    /** A view's rows can be made again at any time, so they are not worth the whole restore. */
    private void refresh(String sql) throws SQLException {
        Savepoint before = target.setSavepoint();
        try {
            execute(sql);
        } catch (SQLException e) {
            target.rollback(before);
            notes.add("Still to be done: %s. It failed with: %s".formatted(sql, e.getMessage()));
        }
        target.releaseSavepoint(before);
    }

    private void endBlock() throws SQLException {
        if (!block.isEmpty()) {
            execute("DO " + Quote.literal(Source.ONE_CHANGE + " BEGIN\n" + block + "END"));
            block.setLength(0);
        }
    }

    private void execute(String sql) throws SQLException {
        Rows.runAll(target, List.of(sql));
    }
}
