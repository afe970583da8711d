package io.shardfold;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.shardfold.internal.metrics.MicrometerMeters;

/**
 * Publishes the driver's counts and timings through Micrometer: {@code new ShardfoldMetrics().bindTo(registry)}. Under
 * Spring Boot that happens by itself.
 */
public final class ShardfoldMetrics implements MeterBinder {
    /** The figures are those of all connections in the JVM, so one binder is enough. */
    public ShardfoldMetrics() {}

    @Override
    public void bindTo(MeterRegistry registry) {
        new MicrometerMeters().bindTo(registry);
    }
}
