package com.example.helpdesk;

import java.util.Optional;
import java.util.function.Supplier;

/** The tenant that this thread works for. A web application would set it in a filter, from the request's login. */
public final class Tenant {
    private static final ThreadLocal<Long> CURRENT = new ThreadLocal<>();

    private Tenant() {}

    /** The transactions that begin inside the work see only this tenant's rows. */
    public static <T> T call(long tenant, Supplier<T> work) {
        Long outer = CURRENT.get();
        CURRENT.set(tenant);
        try {
            return work.get();
        } finally {
            CURRENT.set(outer);
        }
    }

    public static void run(long tenant, Runnable work) {
        call(tenant, () -> {
            work.run();
            return tenant;
        });
    }

    /** Empty for the operator, who sees all tenants. */
    static Optional<Long> current() {
        return Optional.ofNullable(CURRENT.get());
    }
}
