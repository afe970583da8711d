package io.shardfold.internal.write;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Computes the cells of a VALUES list that a node must not, in one query that gives a row for each row. */
final class Evaluation {
    private final Source query;
    private final @Nullable Source repeated;
    private final Demands demands;

    /**
     * Our casts accept more than an INSERT does, such as text for an integer, so the user's expressions are first
     * shown to PostgreSQL in their place. Threads that race to do that do no harm.
     */
    private volatile boolean validated;

    /** {@code lists} has the expressions of each row, and {@code own} says whether the user wrote any of them. */
    Evaluation(String with, List<String> lists, Demands demands, boolean own) {
        this.query = Source.canonical(with + "VALUES (" + String.join("), (", lists) + ")");
        this.repeated = with.isEmpty() && lists.size() == 1 && query.parameterCount() == 0
                ? Source.canonical("SELECT " + lists.get(0) + " FROM pg_catalog.generate_series(1, $1)")
                : null;
        this.demands = demands;
        this.validated = !own;
    }

    Demands demands() {
        return demands;
    }

    List<@Nullable String[]> run(Writer writer, Request request) throws SQLException {
        validate(writer, request);
        Request asked =
                demands.clock() ? Writer.withOneClock(writer.session(), request.with(query)) : request.with(query);
        return demands.planner() || demands.hiddenClock() ? writer.read(asked) : writer.drawFromHome(asked);
    }

    /** For a single row and the entries of a batch. A sequence then costs the batch one round trip. */
    List<@Nullable String[]> runForEach(Writer writer, List<Request> entries) throws SQLException {
        Request first = entries.get(0);
        if (repeated != null) {
            validate(writer, first);
            List<Parameter> count = List.of(new Parameter.Untyped(Integer.toString(entries.size())));
            return writer.drawFromHome(new Request(repeated, count, first.options()));
        }
        List<@Nullable String[]> values = new ArrayList<>();
        for (Request entry : entries) {
            values.addAll(run(writer, entry));
        }
        return values;
    }

    private void validate(Writer writer, Request request) throws SQLException {
        if (!validated) {
            writer.validate(request);
            validated = true;
        }
    }
}
