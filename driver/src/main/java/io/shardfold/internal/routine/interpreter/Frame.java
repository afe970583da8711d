package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.plpgsql.Instruction;
import io.shardfold.internal.sql.plpgsql.Instruction.Argument;
import io.shardfold.internal.sql.plpgsql.Instruction.Command;
import io.shardfold.internal.sql.plpgsql.Instruction.Cursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Dynamic;
import io.shardfold.internal.sql.plpgsql.Instruction.OfCursor;
import io.shardfold.internal.sql.plpgsql.Instruction.PathPiece;
import io.shardfold.internal.sql.plpgsql.Instruction.Static;
import io.shardfold.internal.sql.plpgsql.Instruction.Target;
import io.shardfold.internal.sql.plpgsql.Program;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One run of a body: evaluates its expressions and sets its variables. */
final class Frame {
    private static final Pattern SMALL_NUMBER = Pattern.compile("-?\\d{1,9}");

    final Evaluator sql;

    private final Program program;
    private final Map<String, HeldValues> transitionTables;
    private final Variables.Slot found;

    /** Whether it is STABLE or IMMUTABLE. */
    private final boolean onlyReads;

    Variables variables;
    long rowCount;

    Frame(
            Evaluator sql,
            Program program,
            Variables variables,
            Map<String, HeldValues> transitionTables,
            boolean onlyReads) {
        this.sql = sql;
        this.program = program;
        this.variables = variables;
        this.transitionTables = transitionTables;
        this.onlyReads = onlyReads;
        this.found = variables.declare(program.isSql() ? "" : "found", Value.of(false));
    }

    boolean writesThroughCursors() {
        return program.statements().stream()
                .anyMatch(text -> Source.canonical(text).writesCursorRow());
    }

    void setFound(boolean any) {
        found.value = Value.of(any);
    }

    /** Runs work with variables of its own. */
    <T> T inBlock(@Nullable Variables around, @Nullable String label, SqlWork<T> work) throws SQLException {
        Variables before = variables;
        variables = new Variables(around, label);
        try {
            return work.run();
        } finally {
            variables = before;
        }
    }

    Request request(String text) throws SQLException {
        return allowed(new Substitution(sql, variables, program.conflict(), transitionTables, text).request());
    }

    private Request allowed(Request request) throws SQLException {
        Source source = request.source();
        if (onlyReads && source.kind() != Source.Kind.QUERY && !source.cursor().at("show")) {
            throw Errors.server(
                    "0A000",
                    source.cursor().next().value().toUpperCase(Locale.ROOT)
                            + " is not allowed in a non-volatile function");
        }
        return request;
    }

    /** Dynamic SQL may hold several statements. All but the last are run here. */
    Request request(Command command) throws SQLException {
        if (command instanceof Static fixed) {
            return request(fixed.sql());
        }
        if (command instanceof OfCursor cursor) {
            return request(cursor);
        }
        Dynamic dynamic = (Dynamic) command;
        String text = value(dynamic.text(), Type.TEXT).text();
        if (text == null) {
            throw Errors.server("22004", "query string argument of EXECUTE is null");
        }
        Variables numbered = new Variables("");
        for (int i = 0; i < dynamic.using().size(); i++) {
            numbered.declare("$" + (i + 1), typed(value(dynamic.using().get(i))));
        }
        Request last = null;
        for (Source statement : Source.split(text, false)) {
            if (last != null) {
                sql.run(last);
            }
            last = allowed(new Substitution(
                            sql, numbered, Program.Conflict.USE_VARIABLE, transitionTables, statement.canonical())
                    .request());
        }
        return Objects.requireNonNull(last);
    }

    private Request request(OfCursor call) throws SQLException {
        Variables.Slot slot = variables.get(call.cursor()).slot();
        Cursor cursor = Objects.requireNonNull(slot.cursor);
        Map<String, Value> arguments = new HashMap<>();
        for (Argument argument : call.arguments()) {
            Instruction.Variable parameter = argument.name() == null
                    ? cursor.parameters().get(arguments.size())
                    : cursor.parameters().stream()
                            .filter(each -> each.name().equals(argument.name()))
                            .findFirst()
                            .orElseThrow();
            arguments.put(parameter.name(), value(argument.value(), type(parameter.type())));
        }
        return inBlock(slot.around, cursor.name(), () -> {
            arguments.forEach(variables::declare);
            return request(cursor.query());
        });
    }

    /** A literal, a variable and a row of them need no server. */
    Value value(String expression) throws SQLException {
        Source query = Source.canonical("SELECT " + expression);
        Expr whole = query.tree() instanceof Query plain
                        && plain.body() instanceof Query.Select select
                        && select.items().size() == 1
                        && select.items().get(0).span().end()
                                == query.canonical().length()
                ? select.items().get(0).expr()
                : null;
        Optional<Value> known = whole == null ? Optional.empty() : known(whole);
        if (known.isPresent()) {
            return known.get();
        }
        if (whole != null && Exprs.is(whole, "ROW")) {
            // The server would not say what types the fields have.
            List<Value> fields = sql.values(request("SELECT "
                    + SqlText.list(whole.operands(), field -> field.span().in(query.canonical()))));
            Type type = Type.record(IntStream.range(0, fields.size())
                    .mapToObj(i -> new Type.Field("f" + (i + 1), fields.get(i).type()))
                    .toList());
            return Value.row(
                    type, fields.stream().<@Nullable String>map(Value::text).toList());
        }
        Table result = sql.run(request(query.canonical()), 2);
        if (result.rowType().fields().size() != 1) {
            throw Errors.server(
                    "42601",
                    "query returned %d columns"
                            .formatted(result.rowType().fields().size()));
        }
        if (result.rows().size() > 1) {
            throw Errors.server("21000", "query returned more than one row");
        }
        return (result.rows().isEmpty()
                        ? Value.nullOf(result.rowType())
                        : result.rows().get(0))
                .fields()
                .get(0);
    }

    private Optional<Value> known(Expr expr) throws SQLException {
        if (expr instanceof Expr.Literal literal) {
            return switch (literal.kind()) {
                case NULL -> Optional.of(Value.nullOf(Type.UNKNOWN));
                case STRING -> Optional.of(new Value(Type.UNKNOWN, literal.value()));
                case BOOLEAN -> Optional.of(Value.of(Boolean.parseBoolean(literal.value())));
                default ->
                    Optional.of(literal.value())
                            .filter(digits -> literal.kind() == Expr.Literal.Kind.NUMBER
                                    && SMALL_NUMBER.matcher(digits).matches())
                            .map(digits -> new Value(
                                    Type.INTEGER, Integer.valueOf(digits).toString()));
            };
        }
        Optional<Variables.Reference> variable =
                expr instanceof Expr.Name name ? variables.find(name.parts()) : Optional.empty();
        return variable.isPresent() ? Optional.of(variable.get().value()) : Optional.empty();
    }

    /** Where nothing asks for a type, a literal is text. */
    static Value typed(Value value) {
        return value.type().equals(Type.UNKNOWN) ? Value.of(value.text()) : value;
    }

    Value value(String expression, Type type) throws SQLException {
        return sql.convert(value(expression), type);
    }

    boolean holds(String condition) throws SQLException {
        return value(condition, Type.BOOLEAN).isTrue();
    }

    /** A declared type, which may be that of a variable, a column or a table. */
    Type type(String declared) throws SQLException {
        TokenCursor in = new TokenCursor(declared, Lexer.lex(declared));
        if (!in.skipTo("%")) {
            return sql.types.named(declared);
        }
        boolean ofRow = in.peek(1).is("rowtype");
        boolean array = in.peek(2).kind() != Token.Kind.END;
        in.moveTo(0);
        List<String> names = in.peek().kind() == Token.Kind.PARAMETER
                ? List.of("$" + in.peek().value())
                : in.qualifiedName();
        Variables.Reference variable = ofRow ? null : variables.find(names).orElse(null);
        Type type;
        if (variable != null) {
            type = variable.fields().isEmpty()
                    ? variable.slot().type
                    : variable.value().type();
        } else {
            Type table = sql.types.named(Quote.qualified(names.subList(0, names.size() - (ofRow ? 0 : 1))));
            type = ofRow
                    ? table
                    : table.fields()
                            .get(table.indexOf(names.get(names.size() - 1)))
                            .type();
        }
        return array ? sql.types.named(type.sql() + "[]") : type;
    }

    void assign(Target target, Value value) throws SQLException {
        Variables.Reference variable = variables.get(target.names());
        Variables.Slot slot = variable.slot();
        Value assigned = target.path().isEmpty() ? value : withElement(variable.value(), target.path(), value);
        assign(
                slot,
                variable.fields().isEmpty() ? assigned : withField(variable, slot.value, variable.fields(), assigned));
    }

    void assign(Variables.Slot slot, Value value) throws SQLException {
        if (slot.notNull && value.isNull()) {
            throw Errors.server(
                    "22004", "null value cannot be assigned to variable \"%s\" declared NOT NULL".formatted(slot.name));
        }
        slot.value = sql.convert(value, slot.type);
    }

    private Value withField(Variables.Reference variable, Value row, List<String> fields, Value value)
            throws SQLException {
        int position = variable.position(row, fields.get(0));
        Value old = row.fields().get(position);
        Value field = fields.size() == 1
                ? sql.convert(value, old.type())
                : withField(variable, old, fields.subList(1, fields.size()), value);
        return row.withField(position, field.text());
    }

    private Value withElement(Value container, List<PathPiece> path, Value value) throws SQLException {
        StringBuilder subscripts = new StringBuilder();
        for (PathPiece piece : path) {
            subscripts.append(piece.isExpression() ? value(piece.text()).literal() : piece.text());
        }
        return sql.withPart(container, subscripts.toString(), value);
    }

    /** Sets one row variable, or several others, from a query's row. That is NULL if it gave none. */
    void assign(List<Target> targets, Value row) throws SQLException {
        Variables.Reference first = variables.get(targets.get(0).names());
        if (targets.size() == 1 && first.fields().isEmpty() && first.slot().type.isRow()) {
            Value fields = Value.row(row.type(), row.texts());
            assign(first.slot(), first.slot().type.isRecord() ? fields : sql.toRow(fields.fields(), first.slot().type));
            return;
        }
        List<Value> values = row.fields();
        for (int i = 0; i < targets.size(); i++) {
            assign(targets.get(i), i < values.size() ? values.get(i) : Value.nullOf(Type.UNKNOWN));
        }
    }
}
