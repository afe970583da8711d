package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.schema.Guards;
import io.shardfold.internal.session.Subtransactions;
import io.shardfold.internal.sql.plpgsql.Instruction;
import io.shardfold.internal.sql.plpgsql.Instruction.Alias;
import io.shardfold.internal.sql.plpgsql.Instruction.Assert;
import io.shardfold.internal.sql.plpgsql.Instruction.Assign;
import io.shardfold.internal.sql.plpgsql.Instruction.Block;
import io.shardfold.internal.sql.plpgsql.Instruction.Branch;
import io.shardfold.internal.sql.plpgsql.Instruction.Call;
import io.shardfold.internal.sql.plpgsql.Instruction.Choice;
import io.shardfold.internal.sql.plpgsql.Instruction.Close;
import io.shardfold.internal.sql.plpgsql.Instruction.Cursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Declaration;
import io.shardfold.internal.sql.plpgsql.Instruction.Diagnostic;
import io.shardfold.internal.sql.plpgsql.Instruction.Diagnostics;
import io.shardfold.internal.sql.plpgsql.Instruction.EndTransaction;
import io.shardfold.internal.sql.plpgsql.Instruction.Fetch;
import io.shardfold.internal.sql.plpgsql.Instruction.Handler;
import io.shardfold.internal.sql.plpgsql.Instruction.Jump;
import io.shardfold.internal.sql.plpgsql.Instruction.Line;
import io.shardfold.internal.sql.plpgsql.Instruction.Loop;
import io.shardfold.internal.sql.plpgsql.Instruction.Open;
import io.shardfold.internal.sql.plpgsql.Instruction.Perform;
import io.shardfold.internal.sql.plpgsql.Instruction.Raise;
import io.shardfold.internal.sql.plpgsql.Instruction.Return;
import io.shardfold.internal.sql.plpgsql.Instruction.ReturnNext;
import io.shardfold.internal.sql.plpgsql.Instruction.ReturnQuery;
import io.shardfold.internal.sql.plpgsql.Instruction.Run;
import io.shardfold.internal.sql.plpgsql.Instruction.While;
import io.shardfold.internal.sql.plpgsql.Program;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/** Follows the control flow of one body. It must run inside a transaction. */
public final class Interpreter {
    /** How an instruction has ended, unless it goes on to the next. */
    private record Flow(Kind kind, @Nullable String label) {
        static final Flow NEXT = new Flow(Kind.NEXT, null);
        static final Flow RETURN = new Flow(Kind.RETURN, null);

        enum Kind {
            NEXT,
            EXIT,
            CONTINUE,
            RETURN
        }

        /** Without a label, a jump is for the innermost loop. */
        boolean isFor(@Nullable String own, boolean isLoop) {
            return kind != Kind.RETURN && (label == null ? isLoop : label.equals(own));
        }
    }

    private final Program program;
    private final String title;
    private final Results results;
    private final Frame frame;
    private final Evaluator sql;
    private final SqlInstructions instructions;
    private final Raising raising;

    /** The errors whose handlers are running, the innermost first. */
    private final Deque<SQLException> handled = new ArrayDeque<>();

    /** The error that last got a line of context from this run. */
    private @Nullable SQLException placed;

    /**
     * @param title what an error's context calls the code
     * @param variables its parameters
     * @param onlyReads whether it is STABLE or IMMUTABLE
     */
    public Interpreter(
            Evaluator sql,
            Program program,
            String title,
            Variables variables,
            Map<String, HeldValues> transitionTables,
            boolean onlyReads,
            Results results) {
        this.sql = sql;
        this.program = program;
        this.title = title;
        this.results = results;
        this.frame = new Frame(sql, program, variables, transitionTables, onlyReads);
        this.instructions = new SqlInstructions(frame);
        this.raising = new Raising(frame);
    }

    public HeldValues run() throws SQLException {
        Flow flow = block(program.block());
        if (flow.kind != Flow.Kind.RETURN && !results.needsNoValue() && !program.isSql()) {
            throw Errors.server("2F005", "control reached end of function without RETURN");
        }
        return results.finish();
    }

    private Flow block(Block block) throws SQLException {
        Flow flow = frame.inBlock(frame.variables, block.label(), () -> {
            for (Declaration declaration : block.declarations()) {
                declare(declaration);
            }
            return block.handlers().isEmpty() ? lines(block.body()) : handling(block);
        });
        return flow.isFor(block.label(), false) ? Flow.NEXT : flow;
    }

    private void declare(Declaration declaration) throws SQLException {
        Variables variables = frame.variables;
        if (declaration instanceof Alias alias) {
            variables.alias(alias.name(), variables.get(alias.of()).slot());
        } else if (declaration instanceof Cursor cursor) {
            Variables.Slot slot = variables.declare(cursor.name(), new Value(Type.CURSOR, cursor.name()));
            slot.cursor = cursor;
            slot.around = variables;
        } else if (declaration instanceof Instruction.Variable variable) {
            Type type = frame.type(variable.type());
            Value initial = variable.initial() == null ? Value.nullOf(Type.UNKNOWN) : frame.value(variable.initial());
            Variables.Slot slot = variables.declare(variable.name(), Value.nullOf(type));
            slot.notNull = variable.notNull();
            slot.collation = variable.collation().isEmpty() ? slot.collation : variable.collation();
            frame.assign(slot, initial);
        }
    }

    private Flow handling(Block block) throws SQLException {
        Subtransactions transaction = sql.context.subtransactions();
        try {
            return sql.stack.atomic(() -> transaction.undoable(() -> lines(block.body())));
        } catch (SQLException e) {
            if (transaction.mayHandle(e) && !Guards.raised(e)) {
                for (Handler handler : block.handlers()) {
                    if (raising.matches(handler, e)) {
                        return handle(handler, e);
                    }
                }
            }
            throw e;
        }
    }

    private Flow handle(Handler handler, SQLException error) throws SQLException {
        frame.variables.declare("sqlstate", Value.of(error.getSQLState()));
        frame.variables.declare("sqlerrm", Value.of(Raising.item("message_text", error)));
        handled.push(error);
        try {
            return lines(handler.body());
        } finally {
            handled.pop();
        }
    }

    private Flow lines(List<Line> lines) throws SQLException {
        for (Line line : lines) {
            try {
                Flow flow = run(line);
                if (flow.kind != Flow.Kind.NEXT) {
                    return flow;
                }
            } catch (SQLException e) {
                throw placed(e, line);
            }
        }
        return Flow.NEXT;
    }

    /** Adds the innermost line to an error's context. */
    private SQLException placed(SQLException error, Line line) {
        ServerErrorMessage sent = Errors.sent(error);
        if (sent != null && !error.equals(placed) && !handled.contains(error)) {
            error = Errors.withField(
                    error, 'W', (sent.getWhere() == null ? "" : sent.getWhere() + "\n") + context(line));
            placed = error;
        }
        return error;
    }

    private String context(Line line) {
        return program.isSql()
                ? "SQL function \"%s\" statement %d".formatted(title.replaceFirst("\\(.*", ""), line.number())
                : "PL/pgSQL function %s line %d at %s".formatted(title, line.number(), line.kind());
    }

    private Flow run(Line line) throws SQLException {
        Instruction instruction = line.instruction();
        if (instruction instanceof Block block) {
            return block(block);
        } else if (instruction instanceof Choice choice) {
            return lines(choose(choice));
        } else if (instruction instanceof Loop loop) {
            return frame.inBlock(frame.variables, loop.label(), () -> loop(loop));
        } else if (instruction instanceof Jump jump) {
            return frame.holds(jump.condition())
                    ? new Flow(jump.exits() ? Flow.Kind.EXIT : Flow.Kind.CONTINUE, jump.label())
                    : Flow.NEXT;
        } else if (instruction instanceof Return result) {
            if (result.value() != null) {
                results.add(frame.value(result.value()));
            }
            return Flow.RETURN;
        }
        step(line);
        return Flow.NEXT;
    }

    /** Runs an instruction after which the next one always follows. */
    private void step(Line line) throws SQLException {
        Instruction instruction = line.instruction();
        if (instruction instanceof Assign assign) {
            frame.assign(assign.target(), frame.value(assign.value()));
        } else if (instruction instanceof Run run) {
            instructions.run(run);
        } else if (instruction instanceof Perform perform) {
            instructions.perform(frame.request(perform.query()));
        } else if (instruction instanceof Call call) {
            instructions.call(call);
        } else if (instruction instanceof ReturnNext next && next.value() != null) {
            results.add(frame.value(next.value()));
        } else if (instruction instanceof ReturnNext) {
            results.addOutputs();
        } else if (instruction instanceof ReturnQuery query) {
            instructions.returnRows(frame.request(query.query()), results, program.isSql());
        } else if (instruction instanceof Raise raise) {
            if (raise.condition() == null
                    && raise.format() == null
                    && raise.options().isEmpty()) {
                throw beingHandled("RAISE without parameters");
            }
            raising.raise(raise);
        } else if (instruction instanceof Assert assertion) {
            raising.check(assertion);
        } else if (instruction instanceof Diagnostics diagnostics) {
            for (Diagnostic item : diagnostics.items()) {
                frame.assign(item.target(), diagnostic(item.item(), line));
            }
        } else if (instruction instanceof Open open) {
            instructions.open(open);
        } else if (instruction instanceof Fetch fetch) {
            instructions.fetch(fetch);
        } else if (instruction instanceof Close close) {
            instructions.close(close.cursor());
        } else if (instruction instanceof EndTransaction end) {
            sql.stack.endTransaction(end.commits(), end.chain());
        }
    }

    private SQLException beingHandled(String instruction) throws SQLException {
        if (handled.isEmpty()) {
            throw Errors.server("0Z002", instruction + " cannot be used outside an exception handler");
        }
        return handled.getFirst();
    }

    private Value diagnostic(String item, Line line) throws SQLException {
        return switch (item) {
            case "row_count" -> new Value(Type.BIGINT, String.valueOf(frame.rowCount));
            case "pg_context" -> Value.of(context(line) + " DIAGNOSTICS");
            case "pg_routine_oid" ->
                frame.value("CAST(CAST(%s AS regprocedure) AS oid)".formatted(Quote.literal(title)));
            default -> Value.of(Raising.item(item, beingHandled("GET STACKED DIAGNOSTICS")));
        };
    }

    private List<Line> choose(Choice choice) throws SQLException {
        Value subject = choice.subject() == null ? null : Frame.typed(frame.value(choice.subject()));
        for (Branch branch : choice.branches()) {
            boolean chosen = subject == null
                    ? frame.holds(branch.test())
                    : frame.inBlock(frame.variables, null, () -> {
                        frame.variables.declare("shardfold_case", subject);
                        return frame.holds("shardfold_case IN (" + branch.test() + ")");
                    });
            if (chosen) {
                return branch.body();
            }
        }
        if (choice.otherwise() == null && choice.isCase()) {
            throw Errors.server("20000", "case not found", "CASE statement is missing ELSE part.");
        }
        return Objects.requireNonNullElse(choice.otherwise(), List.of());
    }

    private Flow loop(Loop loop) throws SQLException {
        Iterations.Rounds rounds = new Iterations(frame).of(loop.over());
        boolean ran = false;
        Flow flow = Flow.NEXT;
        while (flow.kind == Flow.Kind.NEXT && rounds.next()) {
            sql.context.checkNotInterrupted();
            ran = true;
            flow = lines(loop.body());
            if (flow.kind == Flow.Kind.CONTINUE && flow.isFor(loop.label(), true)) {
                flow = Flow.NEXT;
            }
        }
        rounds.end();
        if (!(loop.over() instanceof While)) {
            frame.setFound(ran);
        }
        return flow.isFor(loop.label(), true) ? Flow.NEXT : flow;
    }
}
