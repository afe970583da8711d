package io.shardfold.history;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What concurrent transactions of one isolation level did. Each row holds a list, and a transaction writes a row by
 * appending its own id, at most once. So every value that is read names all the writes that led to it, in their order.
 *
 * @param end each row's list when all transactions had ended
 */
record History(Level level, List<Transaction> transactions, Map<Integer, List<Integer>> end) {
    enum Level {
        READ_COMMITTED,
        REPEATABLE_READ,
        SERIALIZABLE
    }

    /**
     * @param written the rows to which it appended
     * @param endedAt when it asked to commit, or had failed, on a clock that all transactions share
     */
    record Transaction(int id, List<Read> reads, Set<Integer> written, boolean committed, long endedAt) {}

    /**
     * The result of one statement.
     *
     * @param ownWrites the rows to which its transaction had appended by then
     * @param returnedAt when the client had the result
     */
    record Read(Map<Integer, List<Integer>> rows, Set<Integer> ownWrites, long returnedAt) {}
}
