package io.shardfold.internal.write.insert;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.builtins.SequenceDraws;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Computes the cells of a VALUES list that the row's node must not, in one query that gives a row for each row. */
final class CellEvaluation {
    private static final String VALUES = "VALUES ";

    /** What one query takes of a batch. */
    private static final int MOST_PARAMETERS = 5_000;

    private record TypeAt(int position, Object type) {}

    private final Source query;
    private final @Nullable Source repeated;
    private final ExpressionNeeds needs;
    private final boolean own;

    /**
     * Our casts accept more than an INSERT does, such as text for an integer, so the user's expressions are first
     * shown to PostgreSQL in their place, and again when a parameter has a new type. Threads that race to do that do no harm.
     */
    private volatile boolean validated;

    private final Set<TypeAt> validTypes = ConcurrentHashMap.newKeySet();

    /** {@code lists} has the expressions of each row, and {@code own} says whether the user wrote any of them. */
    CellEvaluation(String with, List<String> lists, ExpressionNeeds needs, boolean own) {
        boolean drawsAlike =
                !own && !needs.planner() && lists.size() > 1 && lists.stream().allMatch(lists.get(0)::equals);
        this.query = Source.canonical(
                drawsAlike
                        ? "SELECT %s FROM pg_catalog.generate_series(1, %d)".formatted(lists.get(0), lists.size())
                        : with + VALUES + "(" + String.join("), (", lists) + ")");
        this.repeated = with.isEmpty() && lists.size() == 1 && query.parameterCount() == 0
                ? Source.canonical("SELECT " + lists.get(0) + " FROM pg_catalog.generate_series(1, $1)")
                : null;
        this.needs = needs;
        this.own = own;
    }

    /** Whether running it again costs no more than a gap in a sequence. */
    boolean onlyDrawsDefaults() {
        return !own && needs.sequence() && !needs.planner();
    }

    ExpressionNeeds needs() {
        return needs;
    }

    List<@Nullable String[]> run(WriteContext context) throws SQLException {
        validate(context);
        return ask(context, context.rewritten(query));
    }

    private List<@Nullable String[]> ask(WriteContext context, Request asked) throws SQLException {
        return needs.planner() || needs.clock() ? context.read(asked) : drawFromHome(context, asked);
    }

    /** For the entries of a batch, if the statement has a single row that reads nothing which they may change. */
    List<@Nullable String[]> runForEach(WriteContext first, List<Request> entries) throws SQLException {
        for (Request entry : entries) {
            validate(first.with(entry));
        }
        if (repeated != null) {
            List<Parameter> count = List.of(new Parameter.Untyped(Integer.toString(entries.size())));
            return ask(first, new Request(repeated, count, first.request().options()));
        }
        int atOnce = Math.max(1, MOST_PARAMETERS / query.parameterCount());
        List<@Nullable String[]> values = new ArrayList<>();
        for (int start = 0; start < entries.size(); start += atOnce) {
            values.addAll(ask(first, together(entries.subList(start, Math.min(start + atOnce, entries.size())))));
        }
        return values;
    }

    /** One VALUES list with the row of each entry. */
    private Request together(List<Request> entries) {
        StringJoiner rows = new StringJoiner(",", VALUES, "");
        List<Parameter> parameters = new ArrayList<>();
        for (Request entry : entries) {
            Splice row = new Splice(query.canonical());
            for (Token token : query.tokens()) {
                if (token.kind() == Token.Kind.PARAMETER) {
                    row.replace(token.span(), "$" + (parameters.size() + Integer.parseInt(token.value())));
                }
            }
            rows.add(row.text().substring(VALUES.length()));
            parameters.addAll(entry.parameters().subList(0, query.parameterCount()));
        }
        return new Request(
                Source.canonical(rows.toString()), parameters, entries.get(0).options());
    }

    /** What the query draws from sequences is made durable, by a report that comes as its last column. */
    private static List<@Nullable String[]> drawFromHome(WriteContext context, Request query) throws SQLException {
        SequenceDraws draws = SequenceDraws.of(context.statement(), query.source());
        Request asked = (draws.any() ? query.with(draws.withReport()) : query).with(ResultOptions.asText(0));
        // There is no limit on these rows, which are no more than the statement's text has.
        List<@Nullable String[]> values = new ArrayList<>();
        String report = null;
        try (TextRows rows = TextRows.exact(context.queries().askHome(asked), context.statement())) {
            for (@Nullable String[] row; (row = rows.next()) != null; ) {
                report = draws.any() ? row[row.length - 1] : null;
                values.add(draws.any() ? Arrays.copyOf(row, row.length - 1) : row);
            }
        }
        if (draws.any()) {
            draws.makeDurable(Objects.requireNonNull(report));
        }
        return values;
    }

    private void validate(WriteContext context) throws SQLException {
        if (!own) {
            return;
        }
        List<Parameter> parameters = context.request().parameters();
        List<TypeAt> types = IntStream.range(0, parameters.size())
                .mapToObj(i -> new TypeAt(i, parameters.get(i).type()))
                .toList();
        if (!validated || !validTypes.containsAll(types)) {
            context.validate();
            validTypes.addAll(types);
            validated = true;
        }
    }
}
