package io.shardfold.internal.relocate;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.RowPipe;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where a {@link Relocation} takes rows: tables that no client uses before it commits. */
interface Destination {
    /** The servers that get rows. */
    List<Node> servers();

    /** The name that a table has there until the switch. */
    String nameOf(String table);

    /** Why the tables cannot be filled without holding up clients, if they cannot. */
    Optional<String> obstacle() throws SQLException;

    /** Makes the tables ready to be loaded. */
    void open() throws SQLException;

    /** Sends a source's rows of one table through a pipe that leads to {@link #servers}. */
    void load(RowPipe pipe, Connection source, MovableTable table) throws SQLException;

    /** Builds what is cheaper after the rows, and returns each server's way to apply changes. */
    Map<Node, Replay> complete(String inbox) throws SQLException;

    /** Lets the tables take over. The old ones are locked, and all their changes have been applied. */
    void takeOver() throws SQLException;

    /** Does what could wait until the switch had committed. */
    void tidyUp() throws SQLException;
}
