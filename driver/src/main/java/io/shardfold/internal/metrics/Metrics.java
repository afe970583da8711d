package io.shardfold.internal.metrics;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.sql.Source;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;

/** The figures of all connections in the JVM. Recording a routed statement takes no lock and allocates nothing. */
public final class Metrics implements StatementsMXBean {
    static final String JMX_NAME = "io.shardfold:type=Statements";
    public static final Metrics JVM = new Metrics();

    private static final Logger LOG = System.getLogger("io.shardfold.statements");
    private static final AtomicBoolean PUBLISHED = new AtomicBoolean();
    private static final int TRACKED_STATEMENTS = 1000;
    private static final int LISTED_STATEMENTS = 20;

    /** Sums over some statements. */
    private static final class Totals {
        final LongAdder calls = new LongAdder();
        final LongAdder nodes = new LongAdder();
        final LongAdder nanos = new LongAdder();

        private void add(int nodesReached, long elapsed) {
            calls.increment();
            nodes.add(nodesReached);
            nanos.add(elapsed);
        }

        private Figures named(String name) {
            return new Figures(name, calls.sum(), nodes.sum(), nanos.sum() / 1e6);
        }
    }

    private final Map<RouteKind, Totals> byRoute = new EnumMap<>(RouteKind.class);
    private final LongAdder failures = new LongAdder();
    private final LongAdder refusals = new LongAdder();
    private final Cache<String, Totals> fanOuts = Caffeine.newBuilder()
            .maximumSize(TRACKED_STATEMENTS)
            .executor(Runnable::run)
            .build();

    private Metrics() {
        for (RouteKind route : RouteKind.values()) {
            byRoute.put(route, new Totals());
        }
    }

    /** A statement, or a whole batch of it, has run. */
    public static void succeeded(Source statement, RouteKind route, int nodes, long nanos) {
        JVM.of(route).add(nodes, nanos);
        if (route == RouteKind.FAN_OUT || route == RouteKind.STAGED) {
            JVM.fanOuts.get(statement.masked(), text -> new Totals()).add(nodes, nanos);
        }
        if (LOG.isLoggable(Level.DEBUG)) {
            LOG.log(
                    Level.DEBUG,
                    String.format(
                            Locale.ROOT,
                            "%s, nodes=%d, %.3f ms: %s",
                            route.label(),
                            nodes,
                            nanos / 1e6,
                            statement.masked()));
        }
    }

    public static void failed(Source statement, SQLException error) {
        (Refusal.STATE.equals(error.getSQLState()) ? JVM.refusals : JVM.failures).increment();
        LOG.log(Level.DEBUG, () -> "failed with " + error.getSQLState() + ": " + statement.masked());
    }

    public Figures figuresOf(RouteKind route) {
        return of(route).named(route.label());
    }

    private Totals of(RouteKind route) {
        return Objects.requireNonNull(byRoute.get(route));
    }

    @Override
    public List<Figures> getRoutes() {
        return Stream.of(RouteKind.values()).map(this::figuresOf).toList();
    }

    @Override
    public List<Figures> getTopFanOuts() {
        return fanOuts.asMap().entrySet().stream()
                .map(entry -> entry.getValue().named(entry.getKey()))
                .sorted(Comparator.comparingLong(Figures::nodes).reversed())
                .limit(LISTED_STATEMENTS)
                .toList();
    }

    @Override
    public long getFailures() {
        return failures.sum();
    }

    @Override
    public long getRefusals() {
        return refusals.sum();
    }

    @Override
    public void clearFanOuts() {
        fanOuts.invalidateAll();
    }

    /** Registers the figures with JMX, once. A second copy of the driver in the JVM finds the name taken, and does without. */
    public static void publish() {
        if (PUBLISHED.compareAndSet(false, true)) {
            try {
                ManagementFactory.getPlatformMBeanServer().registerMBean(JVM, new ObjectName(JMX_NAME));
            } catch (JMException e) {
                LOG.log(Level.DEBUG, "cannot register " + JMX_NAME, e);
            }
        }
    }

    /** Lets a container unload the driver's classes, which the JMX server would otherwise hold. */
    public static void unpublish() {
        if (PUBLISHED.compareAndSet(true, false)) {
            try {
                ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(JMX_NAME));
            } catch (JMException e) {
                LOG.log(Level.DEBUG, "cannot unregister " + JMX_NAME, e);
            }
        }
    }
}
