package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.sql.Source;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a statement runs, and what must run before it. Plans are immutable and shared between connections.
 *
 * <p>Every step is SQL that one server runs. The rows of a {@link Stage} become further parameters of the steps after
 * it, one array for each column.
 */
public sealed interface Plan {
    /** Whether it changes rows, or locks them on a node. What a function does on home is not known here. */
    default boolean writes() {
        return false;
    }

    /** The step that gives its result. */
    default Plan last() {
        return this;
    }

    /** Runs on home. */
    record Home(Source sql) implements Plan {
        @Override
        public boolean writes() {
            return sql.kind().isWrite();
        }
    }

    /** Runs on the one node that has all its keys. If they turn out to be on several, it is planned again. */
    record Routed(Route route, Source sql, boolean writes) implements Plan {}

    /**
     * Runs on each node of the route. The rows follow one another, and the counts add up.
     *
     * @param reportsWrites whether it writes, but has done nothing on a node that reports no row
     * @param splits the stages of which a node gets only its share
     * @param merge if set, each node sorts its rows and the client interleaves them
     */
    record Fanout(
            Route route,
            Source sql,
            boolean writes,
            boolean reportsWrites,
            List<Split> splits,
            @Nullable Merge merge) implements Plan {
        Fanout merged(Merge how) {
            return new Fanout(route, sql, writes, reportsWrites, splits, how);
        }
    }

    /**
     * Runs the stages in order, and then the rest.
     *
     * @param ifOnOneNode if set, it has no effects and gives the same result, provided that only one node has rows
     */
    record Staged(List<Stage> stages, Plan rest, @Nullable Fanout ifOnOneNode) implements Plan {
        Staged unlessOnOneNode(Fanout whole) {
            return new Staged(stages, rest, whole);
        }

        @Override
        public boolean writes() {
            return rest.writes() || stages.stream().anyMatch(stage -> stage.plan.writes());
        }

        @Override
        public Plan last() {
            return rest.last();
        }
    }

    /** Runs the rest with the transaction's start time as a parameter, so that all servers see one {@code now()}. */
    record Clocked(int parameter, Plan rest) implements Plan {
        @Override
        public boolean writes() {
            return rest.writes();
        }

        @Override
        public Plan last() {
            return rest.last();
        }
    }

    /** A write that is handed back to be run as a statement of its own. */
    record Delegated(Source sql) implements Plan {
        @Override
        public boolean writes() {
            return true;
        }
    }

    /** An INSERT or MERGE whose new rows do not belong where they are made, so that each must be routed. */
    record Reroute(Source sql, String reason) implements Plan {
        @Override
        public boolean writes() {
            return true;
        }
    }

    /**
     * Locks the first rows of a query and no others. Rows are known by two arrays, their addresses and identities, at
     * {@code parameter} and the one after it.
     *
     * @param wanted gives the number of rows to lock, or NULL for all
     * @param candidates gives the next rows in order, leaving out those in the arrays; the parameter after the arrays
     *     says how many
     * @param lock locks the rows in the arrays, and gives those that it got and that still match
     * @param rest is the query over the rows in the arrays
     */
    record LockFirst(int parameter, Plan wanted, Plan candidates, Plan lock, Plan rest) implements Plan {
        @Override
        public boolean writes() {
            return true;
        }

        @Override
        public Plan last() {
            return rest.last();
        }
    }

    /** Says, for EXPLAIN, which constraints the plan relies on. */
    record Noted(List<String> notes, Plan plan) implements Plan {
        @Override
        public boolean writes() {
            return plan.writes();
        }

        @Override
        public Plan last() {
            return plan.last();
        }
    }

    /**
     * @param reason why this part does not run together with the rest
     * @param firstParameter the parameter that gets its first column
     * @param columns how many it has; rows without columns travel as one array of NULLs
     * @param small whether it is likely to have few rows
     */
    record Stage(String reason, Plan plan, int firstParameter, int columns, boolean small) {}

    /** The staged rows in the arrays from {@code firstParameter} on, each of which matters only where its key lives. */
    record Split(int firstParameter, int columns, int keyColumn, KeyKind kind) {}

    /**
     * @param limit the most rows to take
     * @param onHome gives the same rows from one server, for a result that must scroll
     */
    record Merge(List<MergeKey> keys, long limit, Plan onHome) {
        public static final long ALL = Long.MAX_VALUE;
    }

    /** A sort key whose order is the same in Java as in PostgreSQL. Columns count from 1. */
    record MergeKey(int column, Type type, boolean descending, boolean nullsFirst) {
        public enum Type {
            INTEGER,
            FLOAT,
            DATE,
            TIMESTAMP,
            TIMESTAMPTZ
        }
    }
}
