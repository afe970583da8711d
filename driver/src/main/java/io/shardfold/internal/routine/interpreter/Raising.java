package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.plpgsql.Instruction.Assert;
import io.shardfold.internal.sql.plpgsql.Instruction.Handler;
import io.shardfold.internal.sql.plpgsql.Instruction.Raise;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.postgresql.util.ServerErrorMessage;

/** RAISE, ASSERT, and what a handler learns of an error. */
final class Raising {
    /** The options of RAISE, with the codes of their fields in the protocol. */
    private static final Map<String, Character> FIELDS = Map.of(
            "detail", 'D', "hint", 'H', "column", 'c', "constraint", 'n', "datatype", 'd', "table", 't', "schema", 's');

    /** WHEN OTHERS does not catch these. */
    private static final Set<String> ONLY_BY_NAME = Set.of(Errors.CANCELED, "P0004");

    private static final Map<String, String> STATES = new ConcurrentHashMap<>();

    private final Frame frame;

    Raising(Frame frame) {
        this.frame = frame;
    }

    void raise(Raise raise) throws SQLException {
        Map<String, String> options = new LinkedHashMap<>();
        if (raise.format() != null) {
            options.put("message", format(raise.format(), raise.values()));
        }
        if (raise.condition() != null) {
            options.put("errcode", raise.condition());
        }
        for (Map.Entry<String, String> option : raise.options().entrySet()) {
            String value = frame.value(option.getValue()).text();
            if (value == null) {
                throw Errors.server("22004", "RAISE statement option cannot be null");
            }
            options.put(option.getKey(), value);
        }
        if (!raise.level().equals("exception")) {
            // Home knows who wants to hear of it, the client or its log.
            frame.sql.onHome("BEGIN RAISE %s USING %s; END"
                    .formatted(
                            raise.level(),
                            SqlText.list(
                                    options.entrySet(),
                                    option -> option.getKey() + " = " + Quote.literal(option.getValue()))));
            return;
        }
        String condition = options.getOrDefault("errcode", "P0001");
        Map<Character, String> fields = new HashMap<>();
        FIELDS.forEach(
                (option, code) -> Optional.ofNullable(options.get(option)).ifPresent(value -> fields.put(code, value)));
        throw Errors.server(stateOf(condition), options.getOrDefault("message", condition), fields);
    }

    private String format(String format, List<String> expressions) throws SQLException {
        StringBuilder message = new StringBuilder();
        Iterator<String> next = expressions.iterator();
        for (int i = 0; i < format.length(); i++) {
            if (format.startsWith("%%", i)) {
                message.append(format.charAt(i++));
            } else if (format.charAt(i) == '%') {
                message.append(
                        Objects.requireNonNullElse(frame.value(next.next()).text(), "<NULL>"));
            } else {
                message.append(format.charAt(i));
            }
        }
        return message.toString();
    }

    void check(Assert assertion) throws SQLException {
        boolean checked =
                frame.holds("pg_catalog.current_setting('plpgsql.check_asserts', true) IS DISTINCT FROM 'off'");
        if (checked && !frame.holds(assertion.condition())) {
            throw Errors.server(
                    "P0004",
                    Objects.requireNonNullElse(frame.value(assertion.message()).text(), "assertion failed"));
        }
    }

    private String stateOf(String condition) throws SQLException {
        if (condition.matches("[0-9A-Z]{5}")) {
            return condition;
        }
        String state = STATES.get(condition);
        if (state == null) {
            state = Rows.text(frame.sql.context.describer(), "SELECT shardfold.condition_state(?)", condition);
            if (state.equals("42704") && !condition.equals("undefined_object")) {
                throw Errors.server(state, "unrecognized exception condition \"%s\"".formatted(condition));
            }
            STATES.put(condition, state);
        }
        return state;
    }

    /** A state that ends in 000 stands for its whole class. */
    boolean matches(Handler handler, SQLException error) throws SQLException {
        String actual = String.valueOf(error.getSQLState());
        for (String condition : handler.conditions()) {
            if (condition.equals("others")
                    ? !ONLY_BY_NAME.contains(actual)
                    : actual.startsWith(stateOf(condition).replaceFirst("000$", ""))) {
                return true;
            }
        }
        return false;
    }

    /** An item of GET STACKED DIAGNOSTICS. */
    static String item(String name, SQLException error) {
        ServerErrorMessage sent = Objects.requireNonNull(Errors.sent(error));
        String value =
                switch (name) {
                    case "returned_sqlstate" -> sent.getSQLState();
                    case "message_text" -> sent.getMessage();
                    case "pg_exception_detail" -> sent.getDetail();
                    case "pg_exception_hint" -> sent.getHint();
                    case "pg_exception_context" -> sent.getWhere();
                    case "column_name" -> sent.getColumn();
                    case "constraint_name" -> sent.getConstraint();
                    case "pg_datatype_name" -> sent.getDatatype();
                    case "table_name" -> sent.getTable();
                    default -> sent.getSchema();
                };
        return Objects.requireNonNullElse(value, "");
    }
}
