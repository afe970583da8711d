package io.shardfold.internal.engine;

import io.shardfold.internal.admin.Admin;
import io.shardfold.internal.constraints.ConstraintChecks;
import io.shardfold.internal.session.Repetition;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.NestingDepth;

/**
 * One statement of a {@link Script}, with what need be found out about it only once.
 *
 * @param isDeep whether it is nested so deeply that it must run on a thread with a large stack
 */
public record ParsedStatement(Source source, boolean callsAdmin, boolean checksConstraints, boolean isDeep) {
    static ParsedStatement of(Source source) {
        boolean hasCall = source.canonical().indexOf('(') >= 0;
        return new ParsedStatement(
                source,
                Admin.handles(source),
                hasCall && ConstraintChecks.isCalledIn(source),
                NestingDepth.isGreat(source.tokens()));
    }

    /** Stored code and admin functions may commit part of their work before they fail. */
    Repetition repetition() {
        if (callsAdmin) {
            return Repetition.NEVER;
        }
        boolean mayCommit = source.kind() == Source.Kind.CALL
                || (source.kind() == Source.Kind.UTILITY && source.cursor().at("do"));
        return mayCommit ? Repetition.IN_ONE_TRANSACTION : Repetition.ALWAYS;
    }
}
