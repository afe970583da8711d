package io.shardfold.internal.view;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import io.shardfold.internal.view.JoinView.Term;
import io.shardfold.internal.write.KeyRouter;
import io.shardfold.internal.write.TextRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What an INSERT put into the tables of a join view.
 *
 * @param inserted for each table written, its row behind each new view row, as text
 * @param keys the shard key of each new view row
 */
record NewRows(JoinView view, Map<Member, List<@Nullable String>> inserted, List<@Nullable String> keys) {

    /** Has the rows' nodes apply each CHECK OPTION and, if wanted, make the view's rows, which come as text. */
    List<@Nullable String[]> complete(Session session, Queries queries, boolean wanted) throws SQLException {
        if (keys.isEmpty() || (!wanted && view.checks().isEmpty())) {
            return List.of();
        }
        refuseIfCentral(wanted);
        KeyRouter router = KeyRouter.of(inserted.keySet().iterator().next().relation());
        Map<Node, List<Integer>> shares =
                TextRows.byNode(IntStream.range(0, keys.size()).boxed().toList(), router.owners(session, keys));
        List<Node> nodes = List.copyOf(shares.keySet());
        List<Result> results = session.onEach(
                nodes,
                Access.READ,
                (node, connection) ->
                        queries.send(connection, request(Objects.requireNonNull(shares.get(node)), wanted)));
        @Nullable String[][] rows = new String[keys.size()][];
        for (int i = 0; i < nodes.size(); i++) {
            Iterator<@Nullable String[]> share =
                    TextRows.readAll(results.get(i), session).iterator();
            Objects.requireNonNull(shares.get(nodes.get(i))).forEach(position -> rows[position] = share.next());
        }
        return Arrays.asList(rows);
    }

    private void refuseIfCentral(boolean wanted) throws SQLException {
        boolean conditions = view.conditions().stream()
                .anyMatch(condition -> condition.term().central()
                        && (condition.checkedBy() != null || condition.term().readsAny(unwritten())));
        if (conditions || (wanted && view.columns().values().stream().anyMatch(Term::central))) {
            throw ViewErrors.unsupported(
                    view.relation(),
                    "RETURNING or CHECK OPTION that needs a subquery of the view on sharded or local tables",
                    "Insert into the tables themselves.");
        }
    }

    private Request request(List<Integer> positions, boolean wanted) {
        List<@Nullable String[]> rows = new ArrayList<>();
        positions.forEach(position -> rows.add(
                inserted.values().stream().map(texts -> texts.get(position)).toArray(String[]::new)));
        List<Parameter> parameters = new ArrayList<>();
        StringBuilder from = new StringBuilder(TextRows.unnest(rows, inserted.size(), parameters));
        int column = 0;
        for (Member member : inserted.keySet()) {
            from.append(" CROSS JOIN ")
                    .append(member.unpack(
                            TextRows.column(column++) + "::" + member.relation().sqlName()));
        }
        String sql = "SELECT ROW(%s)::text, %s FROM %s%s ORDER BY %s"
                .formatted(
                        wanted ? Pieces.list(view.columns().values(), Term::sql) : "",
                        Pieces.all(view.checks()),
                        from,
                        view.lookUp(unwritten()),
                        TextRows.NUMBER);
        return new Request(Source.canonical(sql), parameters, ResultOptions.asText(0));
    }

    private List<Member> unwritten() {
        return view.members().stream()
                .filter(member -> !inserted.containsKey(member))
                .toList();
    }
}
