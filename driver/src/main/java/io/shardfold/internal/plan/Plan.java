package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says which servers run a statement, with what SQL and in which order. Plans are immutable, and connections share them.
 *
 * <p><em>Home</em> is the database in the URL, and the <em>nodes</em> hold the rows of sharded tables. The leaves of a
 * plan are SQL for those servers. Where one part of a statement needs rows of several servers, that part becomes a
 * {@link Stage}: it runs first, and the SQL after it reads its rows from array parameters, one for each column.
 */
public sealed interface Plan {
    /** Has a method for each kind of plan, so that the compiler finds the code that a new kind must be added to. */
    interface Visitor<R> {
        R home(Home plan) throws SQLException;

        R routed(Routed plan) throws SQLException;

        R fanout(Fanout plan) throws SQLException;

        R staged(Staged plan) throws SQLException;

        R delegated(Delegated plan) throws SQLException;

        R reroute(Reroute plan) throws SQLException;

        R lockFirst(LockFirst plan) throws SQLException;

        R noted(Noted plan) throws SQLException;
    }

    <R> R accept(Visitor<R> visitor) throws SQLException;

    /** Whether it changes rows, or locks them on a node. What a function does on home is not known here. */
    boolean writes();

    /** The plan inside it that gives the statement's result, once stages and the like have run. */
    default Plan last() {
        return this;
    }

    /** The plan without the notes around it. */
    default Plan withoutNotes() {
        return this;
    }

    /** A plan that is one piece of SQL. */
    sealed interface Step extends Plan {
        Source sql();
    }

    /** Runs SQL on home. */
    record Home(Source sql) implements Step {
        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.home(this);
        }

        @Override
        public boolean writes() {
            return sql.kind().isWrite();
        }
    }

    /**
     * Runs SQL on the one node that holds all shard keys of the route. If the parameters put those keys on several nodes,
     * the SQL must be planned again, without this shortcut.
     */
    record Routed(Route route, Source sql, boolean writes) implements Step {
        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.routed(this);
        }
    }

    /**
     * Runs the same SQL on each node of the route. Their rows are concatenated or merged, and their update counts added.
     *
     * @param readsTables false if it reads only staged rows, and so needs no snapshot
     * @param reportsWrites whether it writes, and a node that reports no row is sure to have changed and locked nothing
     * @param splits the earlier stages whose rows are divided among the nodes, instead of being sent to all
     * @param targets the rows that it changes or locks
     * @param merge if set, each node sorts its rows and the client interleaves them in that order
     */
    record Fanout(
            Route route,
            Source sql,
            boolean writes,
            boolean readsTables,
            boolean reportsWrites,
            List<Split> splits,
            List<Targets.Target> targets,
            @Nullable Merge merge)
            implements Step {
        public Fanout merged(Merge how) {
            return new Fanout(route, sql, writes, readsTables, reportsWrites, splits, targets, how);
        }

        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.fanout(this);
        }
    }

    /**
     * Runs the stages in order, and then the rest with their rows as further parameters.
     *
     * @param restSql the text of which the rest is the plan, to plan again if a stage turns out to be large
     * @param ifOnOneNode if set, a cheaper plan that may be tried first: it has no effects, and its result is the same if
     *     only one node returns rows
     * @param fallback set if the plan is good only while its one stage is small
     */
    record Staged(
            List<Stage> stages,
            Plan rest,
            @Nullable String restSql,
            @Nullable Fanout ifOnOneNode,
            @Nullable Fallback fallback)
            implements Plan {
        public Staged withShortcut(Fanout ifOnOneNode) {
            return new Staged(stages, rest, restSql, ifOnOneNode, fallback);
        }

        public Staged withFallback(Fallback fallback) {
            return new Staged(stages, rest, restSql, ifOnOneNode, fallback);
        }

        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.staged(this);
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

    /** A write that was cut from a WITH clause, or was left of its statement. It runs as if the user had sent it. */
    record Delegated(Source sql) implements Plan {
        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.delegated(this);
        }

        @Override
        public boolean writes() {
            return true;
        }
    }

    /** A write whose new rows may belong on other nodes than make them, so the client sends each to the node of its key. */
    record Reroute(Source sql, String reason) implements Plan {
        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.reroute(this);
        }

        @Override
        public boolean writes() {
            return true;
        }
    }

    /**
     * Runs {@code SELECT ... FOR UPDATE} so that it locks only the rows that it returns, and in their order. Rounds of
     * {@code candidates} and {@code lock} go on until enough rows are locked. Both give a row as its <em>marks</em>, of
     * which the last is a text that is unique across nodes. The inner plans are told of rows by an array for each mark.
     *
     * @param parameter says how many candidates to give; the arrays follow it
     * @param wanted gives the number of rows to lock, or NULL for all
     * @param candidates gives the next rows in order, without a lock, leaving out those in the arrays
     * @param poll set if the query skips locked rows, and the nodes can tell which those are
     * @param lock locks the rows in the arrays, and gives those that it got and that still match
     * @param rest is the user's query, kept to the rows in the arrays
     * @param readsMore whether it reads other tables too. All steps must then share a snapshot, and one of the marks
     *     changes with a row's values, to show whether the rows are still as that snapshot has them.
     */
    record LockFirst(
            int parameter,
            int marks,
            Plan wanted,
            Plan candidates,
            @Nullable Poll poll,
            Plan lock,
            Plan rest,
            boolean readsMore)
            implements Plan {
        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.lockFirst(this);
        }

        @Override
        public boolean writes() {
            return true;
        }

        @Override
        public Plan last() {
            return rest.last();
        }
    }

    /** Runs the inner plan. The notes name the constraints that it relies on, for EXPLAIN to show. */
    record Noted(List<String> notes, Plan plan) implements Plan {
        @Override
        public <R> R accept(Visitor<R> visitor) throws SQLException {
            return visitor.noted(this);
        }

        @Override
        public boolean writes() {
            return plan.writes();
        }

        @Override
        public Plan last() {
            return plan.last();
        }

        @Override
        public Plan withoutNotes() {
            return plan.withoutNotes();
        }
    }

    /**
     * A part of a statement that runs before the rest, and whose rows the client holds until the rest has run.
     *
     * @param reason why it cannot run together with the rest, for EXPLAIN and for errors
     * @param firstParameter the parameter that gets its first column; the other columns follow
     * @param columns how many it has; rows without columns travel as one array of NULLs
     * @param small whether it is likely to have few rows
     */
    record Stage(String reason, Plan plan, int firstParameter, int columns, boolean small) {}

    /** If a stage has more rows than this, they are dropped, and the query is planned again without such a hope. */
    record Fallback(long mostRows, Source query) {}

    /**
     * The candidates of a {@link LockFirst} that nobody holds.
     *
     * @param table the OID of the table that serves as a queue
     * @param freeRows has one stage, a {@link Fanout} that finds each node's first free rows by locking them
     */
    record Poll(long table, Staged freeRows) {}

    /**
     * A stage of which a node needs only the rows whose value in {@code keyColumn}, from 0, is one of its shard keys.
     *
     * @param kind null if only a server can hash the key
     * @param bucketSql set if each row must reach exactly one node: a query for the buckets of the keys in the array $1
     */
    record Split(
            int firstParameter,
            int columns,
            int keyColumn,
            @Nullable KeyKind kind,
            @Nullable String bucketSql) {}

    /**
     * How the client interleaves the nodes' sorted rows.
     *
     * @param limit the most rows to take
     * @param onHome gives the same rows from home, for when the client cannot merge, as for a result that must scroll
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
