package io.shardfold.internal.core;

/** The driver's connection properties. Every other property is pgjdbc's. */
public enum DriverProperty {
    MAX_STAGED_BYTES(
            "maxStagedBytes",
            "999999999999999999",
            "Fails a statement that moves more bytes than this between its steps."),
    MAX_STAGED_ROWS(
            "maxStagedRows",
            "0",
            "Refuses a statement that pulls more rows than this between its steps; 0 for no limit."),
    REPARTITION_BYTES(
            "repartitionBytes",
            "4000000",
            "A stage with more bytes than this is divided among the nodes where that pays; with 0, wherever it can be."),
    CONSISTENT_READS(
            "consistentReads",
            "true",
            "Under READ COMMITTED, a query sees one snapshot of each server, and no part of a commit."),
    SNAPSHOT_BARRIER(
            "snapshotBarrier",
            "true",
            "A REPEATABLE READ transaction opens its snapshots on all nodes together."
                    + " Turn it off only if such transactions stay on one node."),
    CONSTRAINT_RULES("constraintRules", "true", "The planner uses constraints to remove and to push down work."),
    READ_FROM(
            "readFrom",
            "primary",
            "Where read-only transactions go: primary, or replica for a server's standbys while they are up to date."),
    DEDICATED_CONNECTIONS(
            "dedicatedConnections",
            "4",
            "So many of a JVM's connections keep their own to each server. Further ones share those to the nodes."),
    BUSY_POLL(
            "busyPoll",
            "false",
            "A thread waits without sleeping for a node whose answers have been arriving within 100 microseconds.");

    public static final String PREFIX = "shardfold.";

    private final String key;
    private final String defaultValue;
    private final String description;

    DriverProperty(String name, String defaultValue, String description) {
        this.key = PREFIX + name;
        this.defaultValue = defaultValue;
        this.description = description;
    }

    public String key() {
        return key;
    }

    public String defaultValue() {
        return defaultValue;
    }

    public String description() {
        return description;
    }

    public boolean isFlag() {
        return defaultValue.equals("true") || defaultValue.equals("false");
    }
}
