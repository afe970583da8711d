package io.shardfold.internal.effects.foreignkeys;

/** What the driver can ask of an end about some events. {@link KeySql} has the statement for each. */
enum KeyRequest {
    /** Which have a parent? It is locked until the transaction ends. */
    LOCK,
    /** Which have a child? It waits for those that are being deleted. */
    SEARCH,
    /** The same for a transaction that keeps its snapshot, among the rows as they are now. */
    SEARCH_LATEST,
    /** Is a row left that has NULL in only some columns? */
    MIXED,
    DELETED,
    UPDATED;

    CrossingKey.Side side() {
        return this == LOCK ? CrossingKey.Side.PARENT : CrossingKey.Side.CHILD;
    }
}
