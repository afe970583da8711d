package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.plpgsql.Instruction;
import io.shardfold.internal.sql.plpgsql.Instruction.Count;
import io.shardfold.internal.sql.plpgsql.Instruction.EachElement;
import io.shardfold.internal.sql.plpgsql.Instruction.EachRow;
import io.shardfold.internal.sql.plpgsql.Instruction.Iteration;
import io.shardfold.internal.sql.plpgsql.Instruction.OfCursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Target;
import io.shardfold.internal.sql.plpgsql.Instruction.While;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;

/** The rounds of each kind of loop. */
final class Iterations {
    /** Sets the loop's variables for its next round, or says that there is none. */
    interface Rounds {
        boolean next() throws SQLException;

        /** After the last round, unless the loop has failed. */
        default void end() throws SQLException {}
    }

    private final Frame frame;

    Iterations(Frame frame) {
        this.frame = frame;
    }

    /** It declares the loop's own variable in the current block. */
    Rounds of(Iteration iteration) throws SQLException {
        if (iteration instanceof While loop) {
            return () -> frame.holds(loop.condition());
        }
        if (iteration instanceof Count count) {
            return count(count);
        }
        if (iteration instanceof EachRow rows
                && rows.source() instanceof OfCursor cursor
                && frame.writesThroughCursors()) {
            return fetches(rows.targets(), cursor);
        }
        return iteration instanceof EachRow rows ? rows(rows) : elements((EachElement) iteration);
    }

    private Rounds count(Count count) throws SQLException {
        long from = bound(count.from(), "lower bound");
        long to = bound(count.to(), "upper bound");
        long step = bound(count.step(), "BY value");
        if (step <= 0) {
            throw Errors.server("22023", "BY value of FOR loop must be greater than zero");
        }
        Variables.Slot slot = frame.variables.declare(count.variable(), Value.nullOf(Type.INTEGER));
        Iterator<Long> values = LongStream.iterate(
                        from, n -> count.reverse() ? n >= to : n <= to, n -> count.reverse() ? n - step : n + step)
                .iterator();
        return over(values, n -> slot.value = new Value(Type.INTEGER, n.toString()));
    }

    private long bound(String expression, String what) throws SQLException {
        String text = frame.value(expression, Type.INTEGER).text();
        if (text == null) {
            throw Errors.server("22004", what + " of FOR loop cannot be null");
        }
        return Long.parseLong(text);
    }

    /** The rows are read before the first round, so they outlast a COMMIT, and do not show what the loop changes. */
    private Rounds rows(EachRow loop) throws SQLException {
        StagingBudget budget = StagingBudget.of(frame.sql.context);
        HeldValues rows = frame.sql
                .hold(frame.request(loop.source()), 0, budget)
                .orElseThrow(() -> Errors.server("42P11", "cannot open a query without rows as cursor"));
        if (loop.source() instanceof OfCursor) {
            frame.variables.declare(loop.targets().get(0).names().get(0), Value.nullOf(Type.RECORD));
        }
        if (rows.size() == 0) {
            frame.assign(loop.targets(), Value.nullOf(rows.type()));
        }
        HeldValues.Cursor rest = rows.cursor();
        return new Rounds() {
            @Override
            public boolean next() throws SQLException {
                Value row = rest.next();
                if (row != null) {
                    frame.assign(loop.targets(), row);
                }
                return row != null;
            }

            @Override
            public void end() {
                budget.close();
            }
        };
    }

    /** For code that needs the cursor to be on the loop's row. */
    private Rounds fetches(List<Target> row, OfCursor cursor) throws SQLException {
        SqlInstructions instructions = new SqlInstructions(frame);
        instructions.open(new Instruction.Open(cursor.cursor(), "", cursor));
        frame.variables.declare(row.get(0).names().get(0), Value.nullOf(Type.RECORD));
        return new Rounds() {
            @Override
            public boolean next() throws SQLException {
                instructions.fetch(new Instruction.Fetch("", null, cursor.cursor(), row));
                return frame.rowCount > 0;
            }

            @Override
            public void end() throws SQLException {
                instructions.close(cursor.cursor());
            }
        };
    }

    private Rounds elements(EachElement loop) throws SQLException {
        Value array = frame.value(loop.array());
        if (array.isNull()) {
            throw Errors.server("22004", "FOREACH expression must not be null");
        }
        Rewrite query = Rewrite.empty();
        String elements = loop.slice() == 0
                ? "pg_catalog.unnest(%s)".formatted(query.bind(array))
                : "shardfold.array_slices(%s, %d)".formatted(query.bind(array), loop.slice());
        return over(frame.sql.run(query.request("SELECT " + elements)).rows().iterator(), row -> {
            Value element = row.fields().get(0);
            if (loop.targets().size() == 1) {
                frame.assign(loop.targets().get(0), element);
            } else {
                frame.assign(loop.targets(), element);
            }
        });
    }

    private interface Setter<T> {
        void set(T value) throws SQLException;
    }

    private static <T> Rounds over(Iterator<T> values, Setter<T> setter) {
        return () -> {
            boolean more = values.hasNext();
            if (more) {
                setter.set(values.next());
            }
            return more;
        };
    }
}
