package io.shardfold.internal.metrics;

import java.util.List;

/** What the driver shows through JMX. */
public interface StatementsMXBean {
    /**
     * Sums over the successful runs of one route or one statement.
     *
     * @param nodes how many nodes were reached, added up over all calls
     */
    record Figures(String name, long calls, long nodes, double millis) {}

    List<Figures> getRoutes();

    /** The statements that were not routed to one node, those that reached the most nodes in all first. */
    List<Figures> getTopFanOuts();

    /** Statements that failed, refusals apart. */
    long getFailures();

    long getRefusals();

    void clearFanOuts();
}
