package io.shardfold.internal.engine;

import io.shardfold.internal.admin.Admin;
import io.shardfold.internal.constraints.ConstraintChecks;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.NestingDepth;
import java.util.ArrayList;
import java.util.List;

/**
 * An application's text, cut into statements. Threads can share it.
 *
 * @param parameterCount the parameters of all statements together
 * @param returnsKeys whether it is one write, whose RETURNING rows are its generated keys
 */
public record Script(List<Step> steps, int parameterCount, boolean returnsKeys) {
    /** A statement, with what need be found out about it only once. */
    public record Step(Source source, boolean callsAdmin, boolean checksConstraints, boolean isDeep) {
        /** Stored code and admin functions may commit part of their work before they fail, so they are never run again. */
        boolean isRepeatable() {
            return !callsAdmin
                    && source.kind() != Source.Kind.CALL
                    && !(source.kind() == Source.Kind.UTILITY && source.cursor().at("do"));
        }

        static Step of(Source source) {
            boolean hasCall = source.canonical().indexOf('(') >= 0;
            return new Step(
                    source,
                    hasCall && Admin.handles(source),
                    hasCall && ConstraintChecks.isCalledIn(source),
                    NestingDepth.isGreat(source.tokens()));
        }
    }

    static Script of(List<Source> sources, boolean returnsKeys) {
        List<Step> steps = new ArrayList<>(sources.size());
        int parameters = 0;
        for (Source source : sources) {
            steps.add(Step.of(source));
            parameters += source.parameterCount();
        }
        return new Script(steps, parameters, returnsKeys);
    }

    Step first() {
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
