package io.shardfold.internal.metadata;

/** A database of the cluster. Ids are small and never used twice. */
public record Node(int id, String host, int port, String database) {
    /** The database in the URL. Its address is the URL's, not the catalog's. */
    public static final Node HOME = new Node(0, "", 0, "");

    public boolean isHome() {
        return id == 0;
    }

    @Override
    public String toString() {
        return isHome() ? "home" : "node %d (%s:%d/%s)".formatted(id, host, port, database);
    }
}
