package io.shardfold.internal.write.common;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.XmlQueries;
import io.shardfold.internal.exec.builtins.SequenceDraws;
import io.shardfold.internal.exec.builtins.SharedTime;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.write.view.ViewLayer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Column defaults that a node must not evaluate for itself, such as a sequence's, and how home draws them. */
public final class ColumnDefaults {
    private ColumnDefaults() {}

    /**
     * The columns of a sharded table, other than those given, whose defaults must be drawn in one place for rows that
     * go to several nodes: the shard key's, and those that use a sequence or home, or read a clock that servers cannot share.
     */
    public static List<Column> neededFromHome(ShardMap map, Relation table, Collection<String> given)
            throws SQLException {
        List<Column> omitted = table.columns().stream()
                .filter(column -> !given.contains(column.name()) && column.defaultSql() != null)
                .toList();
        return needed(map, omitted, KeyRouter.of(table), column -> true);
    }

    /**
     * The same for an INSERT, which needs one clock only if {@code oneClock}. To set a column that a view hides takes
     * privileges on the table, so for the clock alone that is done only if the role is sure to have them.
     */
    public static List<Column> toSupply(BoundWrite bound, InsertColumns given, boolean oneClock) throws SQLException {
        boolean ownRights = bound.layers().stream()
                .map(ViewLayer::definition)
                .allMatch(view -> view.securityInvoker()
                        || view.owner().equals(bound.scope().role()));
        return needed(
                bound.map(),
                given.omitted(bound),
                bound.router(),
                column -> oneClock && (ownRights || bound.visibleName(column).isPresent()));
    }

    private static List<Column> needed(
            ShardMap map, List<Column> omitted, KeyRouter router, Predicate<Column> sharesClock) throws SQLException {
        List<Column> needed = new ArrayList<>();
        for (Column column : omitted) {
            ExpressionNeeds needs = ExpressionNeeds.ofDefault(map, column);
            if (router.isKey(column) || needs.central() || (needs.hiddenClock() && sharesClock.test(column))) {
                needed.add(column);
            }
        }
        return needed;
    }

    /** The rows, made as wide as the columns, with defaults at some positions. */
    public static List<@Nullable String[]> fill(
            StatementContext context, List<@Nullable String[]> rows, InsertColumns columns, List<Integer> positions)
            throws SQLException {
        if (positions.isEmpty() || rows.isEmpty()) {
            return rows;
        }
        Iterator<@Nullable String[]> drawn = draw(
                        context, positions.stream().map(columns::get).toList(), rows.size())
                .iterator();
        List<@Nullable String[]> filled = new ArrayList<>();
        for (@Nullable String[] row : rows) {
            @Nullable String[] wide = Arrays.copyOf(row, columns.size());
            @Nullable String[] values = drawn.next();
            for (int i = 0; i < values.length; i++) {
                wide[positions.get(i)] = values[i];
            }
            filled.add(wide);
        }
        return filled;
    }

    /** The defaults of some columns for so many rows, as text. Call it inside a transaction. */
    public static List<@Nullable String[]> draw(StatementContext context, List<Column> columns, int count)
            throws SQLException {
        ExpressionNeeds needs = ExpressionNeeds.NONE;
        for (Column column : columns) {
            needs = needs.and(ExpressionNeeds.ofDefault(context.map(), column));
        }
        String values = SqlText.list(columns, column -> TextRows.cast(sql(column), column));
        Source source = Source.canonical("SELECT %s FROM pg_catalog.generate_series(1, $1)".formatted(values));
        Request plain =
                new Request(source, List.of(new Parameter.Untyped(Integer.toString(count))), ResultOptions.asText(0));
        Node server =
                needs.clock() || needs.planner() ? Node.HOME : context.standIn().serverFor(source, false);
        XmlQueries xml = XmlQueries.of(context);
        if (!server.isHome()) {
            return TextRows.readAll(
                    context.standIn().ask(any -> Statements.execute(any, xml.forServer(any, plain), context.notices())),
                    context);
        }
        Request request = new SharedTime(context).forHome(plain);
        // A user's function may write, and then it must be part of the transaction.
        Connection home = needs.planner() || needs.clock() ? context.use(Node.HOME, Access.READ) : context.describer();
        Effects.Need need = Effects.of(context.map()).ofCalls(source);
        SqlWork<Result> query = () -> SequenceDraws.of(context, source)
                .around(() -> Statements.execute(home, xml.forServer(home, request), context.notices()));
        return TextRows.readAll(Capture.around(context, need, query), context);
    }

    /** SQL for the value that a column takes when it is given none. */
    public static String sql(Column column) {
        String sql = column.defaultSql();
        if (sql == null) {
            return "NULL";
        }
        if (!column.isIdentity() || !sql.startsWith("nextval(")) {
            return sql;
        }
        return "CASE WHEN has_sequence_privilege(%1$s::oid, 'USAGE, UPDATE') THEN nextval%1$s ELSE shardfold.next_identity%1$s END"
                .formatted(sql.substring("nextval".length()));
    }

    /** Whether an INSERT takes the default in place of what the user wrote. */
    public static boolean replaces(Expr value, Column column, @Nullable String overriding) {
        return value instanceof Expr.Default || ("USER".equals(overriding) && column.isIdentity());
    }
}
