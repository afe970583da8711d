package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import org.postgresql.util.ServerErrorMessage;

/** The errors of writes through a join view, which speak of the view and never of our rewrite. */
final class ViewErrors {
    private static final String REQUIRE = "shardfold.require";

    private ViewErrors() {}

    /** An expression that is true if the condition is, and otherwise fails the statement. */
    static String require(String condition, String state, String message, String hint) {
        return "%s(%s, '%s', %s, %s)".formatted(REQUIRE, condition, state, Quote.literal(message), Quote.literal(hint));
    }

    /** The error that PostgreSQL gives for a view that it cannot write, with our own reason. */
    static SQLException notWritable(Relation view, Event event, String reason) {
        String verb = event == Event.INSERT ? "insert into" : event == Event.UPDATE ? "update" : "delete from";
        return Errors.server(
                "55000",
                "cannot %s view \"%s\"".formatted(verb, view.name()),
                Map.of('D', reason, 'H', "Write to its tables, or give it an INSTEAD OF " + event + " trigger."));
    }

    static SQLException referenceColumn(Relation view, Event event, String column, Member member) {
        String table = member.relation().name();
        return Errors.server(
                "55000",
                cannotWrite(view, event, column),
                Map.of(
                        'D', "It belongs to reference table \"%s\", which a join view only reads.".formatted(table),
                        'H', "Write to \"%s\" itself.".formatted(table)));
    }

    static String cannotWrite(Relation view, Event event, String column) {
        String verb = event == Event.INSERT ? "insert into" : "update";
        return "cannot %s column \"%s\" of view \"%s\"".formatted(verb, column, view.name());
    }

    static SQLException unsupported(Relation view, String what, String hint) {
        return Errors.refusal("%s is not supported on join view \"%s\"".formatted(what, view.name()), hint);
    }

    /** What the user is told of an error that our rewrite met. */
    static SQLException forUser(SQLException error, Relation view) {
        ServerErrorMessage sent = Errors.sent(error);
        if (sent == null) {
            return error;
        }
        String state = String.valueOf(sent.getSQLState());
        String message = String.valueOf(sent.getMessage());
        String hint = Objects.requireNonNullElse(sent.getHint(), "");
        String where = String.valueOf(sent.getWhere());
        if (where.contains(REQUIRE) || where.contains(ViewRules.CHECK_OPTION) || hint.contains("\"shardfold_")) {
            if (state.equals("0A001")) {
                return Errors.refusal(message, hint);
            }
            return hint.isEmpty() || hint.contains("\"shardfold_")
                    ? Errors.server(state, message)
                    : Errors.server(state, message, hint);
        }
        if (state.equals("42501") && "aclcheck_error".equals(sent.getRoutine())) {
            return Errors.server(
                    state,
                    message,
                    "A write through join view \"%s\" needs privileges on its tables as well as on the view."
                            .formatted(view.name()));
        }
        return Errors.withoutPosition(error);
    }
}
