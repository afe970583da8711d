package io.shardfold.internal.session;

/** Whether a statement may run again, if it has left nothing behind and that may help. */
public enum Repetition {
    ALWAYS,
    /** Only if it has run wholly inside one transaction. Otherwise stored code may have committed a part of its work. */
    IN_ONE_TRANSACTION,
    NEVER
}
