package io.shardfold.cli.advise;

import io.shardfold.internal.metadata.Quote;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a node is. Without a database, it has the name of home's. */
public record NodeAddress(String host, int port, @Nullable String database) {
    private static final Pattern TEXT = Pattern.compile("([^/]+):(\\d{1,5})(?:/(.+))?");

    /** Reads {@code host:port} or {@code host:port/database}. */
    public static Optional<NodeAddress> parse(String text) {
        Matcher parts = TEXT.matcher(text);
        return parts.matches()
                ? Optional.of(new NodeAddress(parts.group(1), Integer.parseInt(parts.group(2)), parts.group(3)))
                : Optional.empty();
    }

    /** Adds the node, unless the cluster has it. */
    String addStatement() {
        String address = Quote.literal(host) + ", " + port;
        String name = database == null ? "current_database()" : Quote.literal(database);
        return "SELECT shardfold_add_node(%s)\nWHERE (%s, %s) NOT IN (SELECT host, port, database FROM shardfold.nodes);"
                .formatted(database == null ? address : address + ", " + name, address, name);
    }
}
