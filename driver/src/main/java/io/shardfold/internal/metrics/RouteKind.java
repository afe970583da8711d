package io.shardfold.internal.metrics;

import java.util.Locale;

/** How a statement reached its rows. */
public enum RouteKind {
    /** It ran on home alone. */
    HOME,
    /** It ran on one node. */
    ROUTED,
    /** It ran on several nodes at once. */
    FAN_OUT,
    /** Rows passed through the client from one of its steps to the next. */
    STAGED,
    /** It was neither a query nor a write: a schema change, say, or an admin function. */
    UTILITY;

    private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');

    public String label() {
        return label;
    }
}
