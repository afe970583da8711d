package io.shardfold.internal.routine.call;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Table;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/**
 * Runs a query that calls functions without effects for its rows, wherever in it they stand. Each call becomes a lookup
 * in the results that are known so far, and a server that lacks one asks for it with a notice. The driver makes those
 * calls and runs the query again, until none is asked for.
 *
 * <p>A missing result is NULL meanwhile, which could lead the query to calls that it would not really make. So each round
 * serves only the call that comes first.
 */
final class Lookups {
    private static final String REQUEST = "SF001";
    private static final int MOST_ROUNDS = 2_000;

    private final Evaluator sql;
    private final Evaluator.Runner plain;

    Lookups(Evaluator sql, Evaluator.Runner plain) {
        this.sql = sql;
        this.plain = plain;
    }

    Result run(Request query, List<Site> sites) throws SQLException {
        List<CallResults> calls = new ArrayList<>();
        List<StringJoiner> known = new ArrayList<>();
        // A call in the arguments of another comes before it.
        for (Site site : sites.stream()
                .sorted(Comparator.comparingInt(site -> site.call().span().end()))
                .toList()) {
            calls.add(CallResults.of(sql, query, site));
            known.add(new StringJoiner(",", "{", "}"));
        }
        for (int round = 0; round < MOST_ROUNDS; round++) {
            Rewrite text = new Rewrite(query.with(query.options().withFetchSize(0)));
            String name = text.bind(Value.of(UUID.randomUUID().toString()));
            for (int i = 0; i < calls.size(); i++) {
                CallResults call = calls.get(i);
                String key = "CAST(ROW(%s) AS text)"
                        .formatted(String.join(", ", call.site().arguments(call.signature(), text)));
                String results =
                        text.bind(new Value(Type.plain("jsonb"), known.get(i).toString()));
                call.replace(
                        text,
                        "COALESCE(%s -> %s, shardfold.request_call(%s, %d, %2$s))".formatted(results, key, name, i));
            }
            TreeMap<Integer, Set<String>> requests = new TreeMap<>();
            Result result = listening(text.request(query.source().tree()), requests);
            if (requests.isEmpty()) {
                return result;
            }
            result.close();
            for (String key : Objects.requireNonNull(requests.get(requests.firstKey()))) {
                known.get(requests.firstKey()).add(Table.json(key) + ":" + answer(calls.get(requests.firstKey()), key));
            }
        }
        throw Errors.refusal(
                "function %s is called with ever new arguments"
                        .formatted(sites.get(0).call().function()),
                "Store its arguments in a table first, or call it for fewer rows.");
    }

    private String answer(CallResults call, String key) throws SQLException {
        List<@Nullable String> texts = new Value(Type.RECORD, key).texts();
        List<Type> types = call.signature().passedTypes();
        List<Value> arguments = IntStream.range(0, types.size())
                .mapToObj(i -> new Value(types.get(i), texts.get(i)))
                .toList();
        try (StagingBudget budget = StagingBudget.of(sql.context)) {
            return call.table(new Invoker(sql).invoke(call.signature(), arguments, budget))
                    .json();
        }
    }

    /** Whether a condition that depends on no row comes to this call. Those after it are left out. */
    boolean reaches(Request statement, Expr condition, List<Site> sites) throws SQLException {
        Rewrite text = new Rewrite(statement.with(ResultOptions.asText(0)));
        for (Site site : sites) {
            String rows = site.equals(sites.get(0))
                    ? "shardfold.request_call(%s, 0, '')"
                            .formatted(text.bind(Value.of(UUID.randomUUID().toString())))
                    : "CAST(NULL AS jsonb)";
            if (condition.span().contains(site.call().span())) {
                CallResults.of(sql, statement, site).replace(text, rows);
            }
        }
        Map<Integer, Set<String>> requests = new HashMap<>();
        listening(text.request("SELECT " + text.text(condition.span())), requests)
                .close();
        return !requests.isEmpty();
    }

    /** Collects the arguments that are asked for, by the number of their call. If there are any, other notices are dropped. */
    private Result listening(Request query, Map<Integer, Set<String>> requests) throws SQLException {
        Notices notices = sql.context.notices();
        SQLWarning earlier = notices.take();
        try {
            return plain.run(query);
        } finally {
            SQLWarning own = notices.take();
            for (SQLWarning notice = own; notice != null; notice = notice.getNextWarning()) {
                if (REQUEST.equals(notice.getSQLState()) && notice instanceof PSQLWarning sent) {
                    ServerErrorMessage fields = sent.getServerErrorMessage();
                    requests.computeIfAbsent(Integer.valueOf(fields.getMessage()), site -> new LinkedHashSet<>())
                            .add(Objects.requireNonNullElse(fields.getDetail(), ""));
                }
            }
            notices.add(earlier);
            notices.add(requests.isEmpty() ? own : null);
        }
    }
}
