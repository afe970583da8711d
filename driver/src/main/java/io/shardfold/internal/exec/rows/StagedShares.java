package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Divides the rows of one stage among the nodes by their key. */
public final class StagedShares {
    private final Plan.Split split;
    private final int nodes;

    /** For each bucket, the position of its owner among the nodes. */
    private final int[] owners;

    /** Set if each row must reach exactly one node. Servers hash an enum differently, so it is always the same one. */
    private final @Nullable Connection hasher;

    private StagedShares(StatementContext context, Plan.Split split, int nodes, int[] owners) throws SQLException {
        this.split = split;
        this.nodes = nodes;
        this.owners = owners;
        this.hasher = split.bucketSql() == null ? null : context.describer();
    }

    /** The request for each node. */
    public static Function<Node, Request> of(
            StatementContext context, Request request, List<Plan.Split> splits, List<Node> nodes) throws SQLException {
        if (splits.isEmpty()) {
            return node -> request;
        }
        List<List<Parameter>> parameters = new ArrayList<>();
        nodes.forEach(node -> parameters.add(new ArrayList<>(request.parameters())));
        int[] owners = owners(context.map(), nodes);
        for (Plan.Split split : splits) {
            new StagedShares(context, split, nodes.size(), owners).divide(request, parameters);
        }
        return node -> new Request(request.source(), parameters.get(nodes.indexOf(node)), request.options());
    }

    private static int[] owners(ShardMap map, List<Node> nodes) {
        Map<Integer, Integer> positions = new HashMap<>();
        nodes.forEach(node -> positions.put(node.id(), positions.size()));
        return IntStream.range(0, KeyKind.BUCKETS)
                .map(bucket -> positions.getOrDefault(map.owner(bucket).id(), TextChunk.NOBODY))
                .toArray();
    }

    /** Puts its share in each node's parameters. */
    private void divide(Request request, List<List<Parameter>> parameters) throws SQLException {
        int first = split.firstParameter() - 1;
        List<Parameter> columns = request.parameters().subList(first, first + split.columns());
        IntFunction<List<Parameter>> shares;
        if (columns.get(0) instanceof SpilledColumn spilled) {
            shares = ofChunks(spilled, request);
        } else if (columns.stream().allMatch(TextArray.class::isInstance)) {
            List<TextChunk> divided = divide(
                    TextChunk.of(columns.stream().map(TextArray.class::cast).toList()), split.keyColumn());
            shares = node -> IntStream.range(0, columns.size())
                    .<Parameter>mapToObj(column -> TextArray.of(List.of(divided.get(node)), column))
                    .toList();
        } else if (hasher == null) {
            // The application's own arrays can stand in a text of the same form.
            return;
        } else {
            throw Errors.refusal(
                    "names that start with shardfold_share_ are the driver's own", "Choose another alias.");
        }
        for (int node = 0; node < nodes; node++) {
            Collections.copy(parameters.get(node).subList(first, first + columns.size()), shares.apply(node));
        }
    }

    private IntFunction<List<Parameter>> ofChunks(SpilledColumn first, Request request) {
        int start = first.position();
        Set<Integer> used = request.source().slots().stream()
                .map(slot -> slot - split.firstParameter() + start)
                .collect(Collectors.toSet());
        Division division = new Division(
                first.rows(), nodes, chunk -> divide(chunk.keeping(used::contains), start + split.keyColumn()));
        return node -> division.share(node).columns(start + split.columns()).subList(start, start + split.columns());
    }

    /** A row goes to the owner of its key, if that is asked, and to all if only a server can tell who that is. */
    private List<TextChunk> divide(TextChunk chunk, int keyColumn) throws SQLException {
        int[] takers = buckets(chunk.values(keyColumn));
        for (int row = 0; row < takers.length; row++) {
            takers[row] = takers[row] == KeyKind.UNKNOWN ? TextChunk.EVERYBODY : owners[takers[row]];
            if (hasher != null && takers[row] < 0) {
                throw Failures.retryTransaction("buckets have moved while the statement ran");
            }
        }
        return chunk.divide(nodes, takers);
    }

    private int[] buckets(List<@Nullable String> keys) throws SQLException {
        KeyKind kind = split.kind();
        int[] buckets = new int[keys.size()];
        boolean known = true;
        for (int row = 0; row < buckets.length; row++) {
            buckets[row] = kind == null ? KeyKind.UNKNOWN : kind.bucket(keys.get(row));
            known &= buckets[row] != KeyKind.UNKNOWN;
        }
        return known || hasher == null ? buckets : askServer(hasher, keys);
    }

    /** Threads take turns, since a connection runs one statement at a time. */
    private int[] askServer(Connection server, List<@Nullable String> keys) throws SQLException {
        Request query = TextRows.query(Objects.requireNonNull(split.bucketSql()), List.of(TextArray.of(keys)));
        try (Result result = Statements.execute(server, query, new Notices())) {
            ResultSet row = Objects.requireNonNull(result.cursor().next());
            return Stream.of((Number[]) row.getArray(1).getArray())
                    .mapToInt(Number::intValue)
                    .toArray();
        }
    }
}
