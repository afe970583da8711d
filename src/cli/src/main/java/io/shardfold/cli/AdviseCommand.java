package io.shardfold.cli;

import io.shardfold.cli.advise.Advice;
import io.shardfold.cli.advise.NodeAddress;
import io.shardfold.cli.text.Amounts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code shardfold advise}. */
@Command(
        name = "advise",
        description = {
            "Reads an unsharded database and prints a script that shards it.",
            "It changes nothing itself. Read the script, then run it with shardfold sql -f."
        })
final class AdviseCommand extends DatabaseCommand {
    private static final int ASSUMED_NODES = 3;

    @Option(
            names = "--key",
            split = ",",
            paramLabel = "COLUMN",
            description = {
                "The column to shard by, or TABLE.COLUMN. Foreign keys carry it to tables that call it something else.",
                "The default is the one that keeps most foreign keys on one node."
            })
    private List<String> keys = new ArrayList<>();

    @Option(
            names = "--node",
            paramLabel = "HOST:PORT[/DB]",
            description = "A node for the script to add. May be repeated.")
    private List<String> nodes = new ArrayList<>();

    @Override
    public Integer call() throws SQLException {
        List<NodeAddress> addresses = nodes.stream()
                .map(text -> NodeAddress.parse(text)
                        .orElseThrow(() -> usageError("A node is HOST:PORT or HOST:PORT/DATABASE, not " + text)))
                .toList();
        Advice advice;
        try (Connection connection = connectToHome()) {
            advice = Advice.of(connection, keys, addresses, addresses.isEmpty() ? ASSUMED_NODES : addresses.size());
        }
        out().println(json ? Json.of(advice.facts()) : advice.script());
        if (advice.obstacleCount() > 0) {
            err().println("Some tables cannot be placed where they would best be. The script names "
                    + Amounts.count(advice.obstacleCount(), "obstacle") + ".");
        }
        return Main.OK;
    }
}
