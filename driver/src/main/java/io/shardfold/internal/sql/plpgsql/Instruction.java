package io.shardfold.internal.sql.plpgsql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One statement of PL/pgSQL. An expression is its text, which SELECT can go before. */
public sealed interface Instruction {
    /** An instruction with the number of its line, and what an error's context calls it. */
    record Line(int number, String kind, Instruction instruction) {}

    record Block(@Nullable String label, List<Declaration> declarations, List<Line> body, List<Handler> handlers)
            implements Instruction {}

    sealed interface Declaration {
        String name();
    }

    /** @param collation a COLLATE clause with a space before it, or nothing */
    record Variable(
            String name,
            String type,
            String collation,
            boolean notNull,
            @Nullable String initial) implements Declaration {}

    record Alias(String name, List<String> of) implements Declaration {}

    /** @param scroll SCROLL, NO SCROLL or nothing */
    record Cursor(String name, String scroll, List<Variable> parameters, String query) implements Declaration {}

    /** A condition is a name or an SQLSTATE. */
    record Handler(List<String> conditions, List<Line> body) {}

    /** A variable or one of its fields. {@code path} is the rest from the first subscript on, in pieces. */
    record Target(List<String> names, List<PathPiece> path) {}

    /** Either an expression in a subscript, or the text between two. */
    record PathPiece(String text, boolean isExpression) {}

    record Assign(Target target, String value) implements Instruction {}

    /** IF, or CASE. With a {@code subject}, each branch's test is a list of values. */
    record Choice(
            boolean isCase,
            @Nullable String subject,
            List<Branch> branches,
            @Nullable List<Line> otherwise) implements Instruction {}

    record Branch(String test, List<Line> body) {}

    record Loop(@Nullable String label, Iteration over, List<Line> body) implements Instruction {}

    sealed interface Iteration {}

    record While(String condition) implements Iteration {}

    record Count(String variable, boolean reverse, String from, String to, String step) implements Iteration {}

    record EachRow(List<Target> targets, Command source) implements Iteration {}

    record EachElement(List<Target> targets, int slice, String array) implements Iteration {}

    /** SQL to run. */
    sealed interface Command {}

    record Static(String sql) implements Command {}

    record Dynamic(String text, List<String> using) implements Command {}

    /** The query of a declared cursor. */
    record OfCursor(List<String> cursor, List<Argument> arguments) implements Command {}

    record Argument(@Nullable String name, String value) {}

    /** EXIT, or else CONTINUE. */
    record Jump(boolean exits, @Nullable String label, String condition) implements Instruction {}

    record Return(@Nullable String value) implements Instruction {}

    record ReturnNext(@Nullable String value) implements Instruction {}

    record ReturnQuery(Command query) implements Instruction {}

    /** Without a condition, a format or options, it raises the error that is being handled. */
    record Raise(
            String level,
            @Nullable String condition,
            @Nullable String format,
            List<String> values,
            Map<String, String> options)
            implements Instruction {}

    record Assert(String condition, String message) implements Instruction {}

    record Run(Command command, List<Target> into, boolean strict) implements Instruction {}

    /** A query whose rows are dropped. */
    record Perform(String query) implements Instruction {}

    record Call(String sql) implements Instruction {}

    record Diagnostics(List<Diagnostic> items) implements Instruction {}

    record Diagnostic(Target target, String item) {}

    record Open(List<String> cursor, String scroll, Command query) implements Instruction {}

    /** FETCH, or without targets MOVE. The count follows the direction, as in {@code ABSOLUTE 3}. */
    record Fetch(String direction, @Nullable String count, List<String> cursor, List<Target> into)
            implements Instruction {}

    record Close(List<String> cursor) implements Instruction {}

    record EndTransaction(boolean commits, boolean chain) implements Instruction {}
}
