package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.rows.SpilledColumn;
import io.shardfold.internal.session.Snapshots;
import io.shardfold.internal.sql.Source;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement to run. Parameter {@code $n} is at index n - 1.
 *
 * @param snapshots those in which it must read, if any
 */
public record Request(
        Source source,
        List<Parameter> parameters,
        ResultOptions options,
        @Nullable Snapshots snapshots) {
    public Request(Source source, List<Parameter> parameters, ResultOptions options) {
        this(source, parameters, options, null);
    }

    Request in(Snapshots open) {
        return new Request(source, parameters, options, open);
    }

    /** Whether a stage among its parameters is too large to be sent as one. */
    public boolean hasSpilledRows() {
        return SpilledColumn.isAmong(parameters);
    }

    /** Another text with the same parameters and options. */
    public Request with(Source other) {
        return new Request(other, parameters, options, snapshots);
    }

    /** The same with these values from {@code $first} on, in place of any that it had there. */
    public Request withParameters(int first, List<? extends Parameter> values) {
        List<Parameter> all = new ArrayList<>(parameters.subList(0, Math.min(first - 1, parameters.size())));
        while (all.size() < first - 1) {
            all.add(new Parameter.Untyped(null));
        }
        all.addAll(values);
        return new Request(source, all, options, snapshots);
    }

    public Request with(ResultOptions other) {
        return new Request(source, parameters, other, snapshots);
    }
}
