package io.shardfold.internal.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Meters that read the driver's own sums when they are published, and so cost a statement nothing. */
public final class MicrometerMeters implements MeterBinder {
    @Override
    public void bindTo(MeterRegistry registry) {
        for (RouteKind route : RouteKind.values()) {
            FunctionTimer.builder(
                            "shardfold.statements",
                            Metrics.JVM.of(route),
                            totals -> totals.calls.sum(),
                            totals -> totals.nanos.doubleValue(),
                            TimeUnit.NANOSECONDS)
                    .tag("route", route.label())
                    .description("Statements that succeeded")
                    .register(registry);
        }
        FunctionCounter.builder("shardfold.failures", Metrics.JVM.failures, LongAdder::doubleValue)
                .description("Statements that failed, refusals apart")
                .register(registry);
        FunctionCounter.builder("shardfold.refusals", Metrics.JVM.refusals, LongAdder::doubleValue)
                .description("Statements that the driver refused")
                .register(registry);
    }
}
