package io.shardfold.internal.session;

/** The firing of a deferred trigger. */
final class DeferredWork {
    final String schema;
    final String constraint;
    final boolean initiallyDeferred;
    final StatementContext.Work<?> work;

    /** How many savepoints the transaction had taken when it was deferred. */
    long deferredAfter;

    /** The same for when it ran, or -1 if it has yet to. */
    long doneAfter = -1;

    DeferredWork(String schema, String constraint, boolean initiallyDeferred, StatementContext.Work<?> work) {
        this.schema = schema;
        this.constraint = constraint;
        this.initiallyDeferred = initiallyDeferred;
        this.work = work;
    }
}
