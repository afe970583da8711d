package io.shardfold.internal.core.threads;

import io.shardfold.internal.core.Failures;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/** The driver's own threads. They share a heap with the application, so an {@link Error} can strike them anywhere. */
public final class Background {
    private static final Duration AFTER_FAILURE = Duration.ofMillis(100);

    private Background() {}

    /** They inherit nothing from the application's thread, which could keep its class loader alive. */
    public static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(Background.class.getClassLoader());
            return thread;
        };
    }

    /**
     * A thread that starts its work over, whatever that throws, until it returns. Its loop allocates nothing, whereas a
     * pool needs memory to replace a thread.
     */
    public static Thread enduring(String name, Runnable work) {
        return daemons(name).newThread(() -> {
            Throwable unreported = null;
            while (true) {
                try {
                    if (unreported != null) {
                        sleep(AFTER_FAILURE);
                        Throwable failure = unreported;
                        unreported = null;
                        report(name, failure);
                    }
                    work.run();
                    return;
                } catch (Throwable e) {
                    unreported = e;
                }
            }
        });
    }

    private static void report(String name, Throwable failure) {
        try {
            Failures.tolerate("go on in " + name + ", which starts over", failure);
        } catch (Throwable unlogged) {
            // The work matters more than its log.
        }
    }

    /** No interrupt is meant for our threads, so one only ends the sleep early. */
    public static void sleep(Duration time) {
        Thread.interrupted();
        LockSupport.parkNanos(time.toNanos());
    }
}
