package io.shardfold.internal.write.joinview;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.joinview.JoinView.Term;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What an INSERT put into the tables of a join view.
 *
 * @param inserted for each table written, its row behind each new view row, as text
 * @param keys the shard key of each new view row
 */
record InsertedRows(JoinView view, Map<Member, List<@Nullable String>> inserted, List<@Nullable String> keys) {

    /** Has the rows' nodes apply each CHECK OPTION and, if wanted, make the view's rows, which come as text. */
    List<@Nullable String[]> complete(WriteContext context, boolean wanted) throws SQLException {
        if (keys.isEmpty() || (!wanted && view.checks().isEmpty())) {
            return List.of();
        }
        refuseIfCentral(wanted);
        List<Node> owners =
                KeyRouter.of(inserted.keySet().iterator().next().relation()).owners(context.statement(), keys);
        List<@Nullable String[]> rows =
                IntStream.range(0, keys.size()).mapToObj(this::row).toList();
        return context.rowsOf(
                context.send(Access.READ, context.split(rows, owners, share -> request(share, wanted)), owners));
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

    private @Nullable String[] row(int position) {
        return inserted.values().stream().map(texts -> texts.get(position)).toArray(String[]::new);
    }

    private Request request(List<@Nullable String[]> rows, boolean wanted) {
        StringBuilder members = new StringBuilder();
        int column = 0;
        for (Member member : inserted.keySet()) {
            members.append(member.unpack(
                    TextRows.column(column++) + "::" + member.relation().sqlName()));
        }
        String row = wanted
                ? "shardfold.faithful_text(ROW(%s)::%s)"
                        .formatted(
                                SqlText.list(view.columns().values(), Term::sql),
                                view.relation().sqlName())
                : "'()'";
        String checks = SqlText.all(view.checks());
        String joins = members + view.lookUp(unwritten());
        return TextRows.statement(rows, column, from -> "SELECT %s, %s FROM %s%s ORDER BY %s"
                .formatted(row, checks, from, joins, TextRows.NUMBER));
    }

    private List<Member> unwritten() {
        return view.members().stream()
                .filter(member -> !inserted.containsKey(member))
                .toList();
    }
}
