package io.shardfold.internal.connection;

/** What a statement does on a server, which decides the server's part in the commit. */
public enum Access {
    /** It changes no row and locks none. On home it may: the commit asks home whether it did. */
    READ,
    WRITE
}
