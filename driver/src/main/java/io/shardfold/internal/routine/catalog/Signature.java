package io.shardfold.internal.routine.catalog;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.sql.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A routine with the types that it has in one call.
 *
 * @param types that of each of its formals
 * @param arguments for each formal that is {@linkplain Definition#passed passed}, the positions of the call's arguments
 *     for it: none for a default, and any number for VARIADIC
 * @param spread whether the last of those are the elements of its array
 * @param result with several outputs, a record of them
 * @param collation the COLLATE clause that its strings take from the arguments, with a space before it, or nothing
 */
public record Signature(
        Definition definition,
        List<Type> types,
        List<List<Integer>> arguments,
        boolean spread,
        Type result,
        String collation) {
    /** The types of the formals that are passed. */
    public List<Type> passedTypes() {
        return IntStream.range(0, types.size())
                .filter(i ->
                        definition.procedure() || definition.formals().get(i).isInput())
                .mapToObj(types::get)
                .toList();
    }

    /** An expression for each formal that is passed, given the text of a call's arguments. */
    public List<String> values(IntFunction<String> argument) {
        List<Type> passed = passedTypes();
        List<String> values = new ArrayList<>();
        for (int i = 0; i < passed.size(); i++) {
            Definition.Formal formal = definition.passed().get(i);
            List<String> given = arguments.get(i).stream().map(argument::apply).toList();
            String value = !formal.isInput()
                    ? "NULL"
                    : given.isEmpty()
                            ? formal.otherwise()
                            : formal.isVariadic() && spread ? "ARRAY[" + String.join(", ", given) + "]" : given.get(0);
            values.add(
                    passed.get(i).isRecord()
                            ? value
                            : "CAST(%s AS %s)".formatted(value, passed.get(i).sql()));
        }
        return values;
    }

    /** A call of it with one expression for each formal that is passed. */
    public String call(List<String> values) {
        List<Definition.Formal> passed = definition.passed();
        return "%s(%s)"
                .formatted(
                        Quote.qualified(definition.name()),
                        SqlText.list(
                                values.size(), i -> (passed.get(i).isVariadic() ? "VARIADIC " : "") + values.get(i)));
    }

    /** The same, where nothing but a list of columns says what it returns. */
    public Signature returning(Type columns) {
        return new Signature(definition, types, arguments, spread, columns, collation);
    }

    public Signature collated(String clause) {
        return new Signature(definition, types, arguments, spread, result, clause);
    }
}
