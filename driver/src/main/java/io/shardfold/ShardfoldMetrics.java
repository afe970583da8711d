package io.shardfold;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.shardfold.internal.metrics.Metrics;
import io.shardfold.internal.metrics.RouteKind;
import java.util.concurrent.TimeUnit;

/**
 * Publishes the driver's counts and timings through Micrometer: {@code new ShardfoldMetrics().bindTo(registry)}. Under
 * Spring Boot that happens by itself.
 */
public final class ShardfoldMetrics implements MeterBinder {
    /** The figures are those of all connections in the JVM, so one binder is enough. */
    public ShardfoldMetrics() {}

    @Override
    public void bindTo(MeterRegistry registry) {
        // The meters read the driver's own sums when they are published, and so cost a statement nothing.
        for (RouteKind route : RouteKind.values()) {
            FunctionTimer.builder(
                            "shardfold.statements",
                            Metrics.JVM,
                            metrics -> metrics.figuresOf(route).calls(),
                            metrics -> metrics.figuresOf(route).millis(),
                            TimeUnit.MILLISECONDS)
                    .tag("route", route.label())
                    .description("Statements that succeeded")
                    .register(registry);
        }
        FunctionCounter.builder("shardfold.failures", Metrics.JVM, Metrics::getFailures)
                .description("Statements that failed, refusals apart")
                .register(registry);
        FunctionCounter.builder("shardfold.refusals", Metrics.JVM, Metrics::getRefusals)
                .description("Statements that the driver refused")
                .register(registry);
    }
}
