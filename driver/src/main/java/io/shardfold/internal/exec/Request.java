package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import java.util.List;

/** One statement to run. Parameter {@code $n} is at index n - 1. */
public record Request(Source source, List<Parameter> parameters, ResultOptions options) {
    /** Another text with the same parameters and options. */
    public Request with(Source other) {
        return new Request(other, parameters, options);
    }

    public Request with(ResultOptions other) {
        return new Request(source, parameters, other);
    }
}
