package io.shardfold.internal.connection;

/** The advisory locks through which clients coordinate. Their first key spells SFLD, to keep clear of applications'. */
public enum AdvisoryLock {
    /** On a node: shared by commits across servers, exclusive for a moment to wait until there is none. */
    COMMITS(1),
    /** On home: exclusive from the announcement of a new map until home commits it, shared to renew a lease. */
    MAP_CHANGE(2),
    /** On home: exclusive until the nodes have committed a new map too. */
    MAP_SPREADING(3),
    /** On home: exclusive while clients must not start transactions. */
    CLIENTS_HELD(4),
    /** On home: shared by clients that have seen no catalog, and so no table to record a lease in. */
    PASS_THROUGH(5),
    /** On home: exclusive from before a schema change locks any table until it ends. */
    CHANGE_COMING(6),
    /** On a node: shared while a reader opens its snapshots, exclusive for a moment to wait until none does. */
    TURNSTILE(7),

    /** On any server: exclusive while a mover needs the change log. */
    CHANGE_LOG(70),

    /** On a node: shared by writers of the buckets that are about to leave it, exclusive while they do. */
    FENCE(71),

    /** On a node: exclusive while it commits a move of buckets. */
    HANDOVER(72),

    /** On home: exclusive while clients must be able to undo their statements, because rows are changing servers. */
    ROWS_MOVING(73);

    static final int FIRST_KEY = 0x53464C44;

    /** Each connection to a node holds the lock with this key and its tag, to {@linkplain SessionNames show whose it is}. */
    public static final int SESSION_KEY = FIRST_KEY + 1;

    /** On home: the first key of the locks by which those who poll a queue take turns. */
    public static final int QUEUE_KEY = FIRST_KEY + 2;

    private final int secondKey;

    AdvisoryLock(int secondKey) {
        this.secondKey = secondKey;
    }

    /** A call of one of PostgreSQL's advisory lock functions on this lock. */
    public String call(String function) {
        return "pg_catalog." + function + "(" + FIRST_KEY + ", " + secondKey + ")";
    }

    int secondKey() {
        return secondKey;
    }
}
