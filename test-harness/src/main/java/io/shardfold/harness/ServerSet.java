package io.shardfold.harness;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** The servers behind a cluster, each created when it is first needed. */
final class ServerSet implements AutoCloseable {
    private static final int HOME = 0;
    private static final int SHARED_NODES = 3;
    private static final int ORACLE = SHARED_NODES + 1;

    /** Starting a server takes ten times as long as creating a database, so most tests of a JVM use these. */
    static final ServerSet SHARED = new ServerSet(SHARED_NODES, ServerSet::sharedServer);

    private final int nodeServers;
    private final IntFunction<PostgresServer> factory;
    private final Map<Integer, PostgresServer> servers = new HashMap<>();

    private ServerSet(int nodeServers, IntFunction<PostgresServer> factory) {
        this.nodeServers = nodeServers;
        this.factory = factory;
    }

    /** A new server for home and for every node. */
    static ServerSet own(ServerOptions options) {
        return new ServerSet(Integer.MAX_VALUE, slot -> PostgresServer.create(options));
    }

    /** Apart from every cluster, so that a script can create the same role on both sides. */
    static PostgresServer oracle() {
        return SHARED.server(ORACLE);
    }

    PostgresServer home() {
        return server(HOME);
    }

    /** Nodes take turns once every server has one. */
    PostgresServer node(int index) {
        return server(1 + index % nodeServers);
    }

    boolean sharesServerWithEarlierNode(int index) {
        return index >= nodeServers;
    }

    private synchronized PostgresServer server(int slot) {
        return servers.computeIfAbsent(slot, factory::apply);
    }

    private static PostgresServer sharedServer(int slot) {
        Optional<String[]> running = Setting.SERVERS.value().map(list -> list.split(","));
        if (running.isEmpty()) {
            return PostgresServer.create(ServerOptions.defaults());
        }
        if (running.get().length != ORACLE + 1) {
            throw new IllegalStateException(Setting.SERVERS + " must name five servers: home, three nodes, the oracle");
        }
        return PostgresServer.runningAt(running.get()[slot].strip());
    }

    @Override
    public synchronized void close() {
        servers.values().forEach(PostgresServer::close);
    }
}
