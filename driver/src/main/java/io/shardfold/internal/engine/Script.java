package io.shardfold.internal.engine;

import io.shardfold.internal.sql.Source;
import java.util.ArrayList;
import java.util.List;

/**
 * The SQL text that an application gives to one JDBC call, cut into its statements. Threads can share it.
 *
 * @param parameterCount the parameters of all statements together
 * @param returnsKeys whether it is one write, whose RETURNING rows are its generated keys
 */
public record Script(List<ParsedStatement> steps, int parameterCount, boolean returnsKeys) {

    static Script of(List<Source> sources, boolean returnsKeys) {
        List<ParsedStatement> steps = new ArrayList<>(sources.size());
        int parameters = 0;
        for (Source source : sources) {
            steps.add(ParsedStatement.of(source));
            parameters += source.parameterCount();
        }
        return new Script(steps, parameters, returnsKeys);
    }

    ParsedStatement first() {
        return steps.get(0);
    }

    boolean isSingle() {
        return steps.size() == 1;
    }

    /** The steps that are more than a comment. */
    long statementCount() {
        return steps.stream()
                .filter(step -> step.source().kind() != Source.Kind.EMPTY)
                .count();
    }
}
