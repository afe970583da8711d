package io.shardfold.internal.cluster;

import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.util.List;
import java.util.stream.Stream;

/** Takes the change log off the tables of a mover that has died, as {@code all-change-log.sql} describes. Any role can. */
final class AbandonedLogs {
    private static final String CLOSE =
            "SELECT shardfold.close_change_log() WHERE pg_catalog.to_regproc('shardfold.log_row') IS NOT NULL";

    private AbandonedLogs() {}

    static void remove(ServicePools pools, Parallel parallel, List<Node> nodes) {
        List<Node> servers = Stream.concat(Stream.of(Node.HOME), nodes.stream()).toList();
        parallel.attempt(servers, server -> pools.with(server, connection -> Rows.texts(connection, CLOSE)))
                .forEach((server, error) -> Failures.tolerate("remove a change log from " + server, error));
    }
}
