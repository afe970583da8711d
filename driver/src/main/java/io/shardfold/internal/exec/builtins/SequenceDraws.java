package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The sequences that a statement on home may draw from, judged from its words. What it draws may end up on a node, by
 * way of the driver or of the application, and so is not handed on until home cannot give it again after a crash.
 */
public final class SequenceDraws {
    private final StatementContext context;
    private final Source source;
    private final Set<String> named = new TreeSet<>();

    /** Whether it may draw from others too, which only the locks of its transaction can show. */
    private boolean unnamed;

    private boolean setsBack;

    private SequenceDraws(StatementContext context, Source source) {
        this.context = context;
        this.source = source;
    }

    public static SequenceDraws of(StatementContext context, Source source) throws SQLException {
        SequenceDraws draws = new SequenceDraws(context, source);
        ShardMap map = context.map();
        if (!map.nodes().isEmpty()) {
            draws.unnamed = source.cursor().at("do");
            draws.scan(map, source.uses());
        }
        return draws;
    }

    /**
     * The commit of a write on home makes its values durable. So they count only if the application gets them before
     * that, or if they may be kept in a temporary table, which is not logged.
     */
    public static SequenceDraws ofWriteOnHome(StatementContext context, Source write) throws SQLException {
        SequenceDraws draws = new SequenceDraws(context, write);
        ShardMap map = context.map();
        if (map.nodes().isEmpty()) {
            return draws;
        }
        boolean early = context.inTransaction() && write.cursor().skipTo("returning");
        if (early || !context.scope().temporary().isEmpty()) {
            draws.scan(map, write.uses());
        }
        if (early && write.kind() == Source.Kind.INSERT) {
            map.namedBy(write.uses())
                    .filter(table -> table.placement() != Relation.Placement.SHARDED)
                    .flatMap(table -> table.columns().stream())
                    .map(Column::defaultSql)
                    .filter(Objects::nonNull)
                    .forEach(sql -> draws.scan(map, Uses.of(sql)));
        }
        return draws;
    }

    private void scan(ShardMap map, Uses text) {
        for (Uses uses : map.code().withViews(text)) {
            List<Optional<String>> sequences =
                    uses.callsOf("nextval").map(Uses.Call::literal).toList();
            sequences.forEach(name -> name.ifPresent(named::add));
            unnamed |= sequences.contains(Optional.empty())
                    || map.possiblyCalledBy(uses).anyMatch(SequenceDraws::mayDrawUnseen);
            setsBack |= uses.callsOf("setval").findAny().isPresent();
        }
    }

    private static boolean mayDrawUnseen(Routine routine) {
        Reach reach = routine.reach();
        return !routine.name().equals("nextval")
                && (reach.has(Reach.Trait.SEQUENCE) || (reach.dynamic() && routine.isVolatile()));
    }

    public boolean any() {
        return unnamed || !named.isEmpty();
    }

    /** Runs the statement, which is a query. Under autocommit it gets a transaction if its locks are needed. */
    public Result query(Request request, SqlWork<Result> work) throws SQLException {
        if (context.inTransaction()) {
            return around(work, request.options().fetchSize() > 0);
        }
        return unnamed && request.options().fetchSize() == 0 ? context.atomically(() -> around(work)) : around(work);
    }

    /** Runs the statement, of any kind. */
    public Result around(SqlWork<Result> work) throws SQLException {
        return around(work, source.cursor().at("declare"));
    }

    private Result around(SqlWork<Result> work, boolean drawsAsItIsFetched) throws SQLException {
        Result result = work.run();
        try {
            if (any() && drawsAsItIsFetched && context.inTransaction()) {
                context.whenConstraintsFallDue(reportSql(true), later -> makeDurable());
            }
            makeDurable();
            return result;
        } catch (SQLException e) {
            result.close();
            throw e;
        }
    }

    /** For when the statement has run. Returns whether it may have drawn. */
    public boolean makeDurable() throws SQLException {
        if (setsBack) {
            context.sequenceWasSet();
        }
        if (any()) {
            Connection home = context.describer();
            boolean locksHeld = !Wire.isIdle(home);
            makeDurable(Rows.one(home, "SELECT " + reportSql(locksHeld), row -> row.getString(1)));
        }
        return any();
    }

    /** The statement, which is a query, with the report as a last column. That saves a round trip. */
    public Source withReport() {
        return Source.canonical("""
                WITH drawn AS MATERIALIZED (%s
                ) SELECT *, (SELECT %s WHERE (SELECT pg_catalog.count(*) FROM drawn) > 0) FROM drawn""".formatted(source.canonical(), reportSql(true)));
    }

    public void makeDurable(String report) throws SQLException {
        context.makeDrawsDurable(report);
    }

    /** Reading a mark costs several times as much as drawing a value, and a quiet home needs none. */
    private String reportSql(boolean locksHeld) {
        String sequences = unnamed
                ? (locksHeld ? "NULL" : "'{NULL}'")
                : named.stream()
                        .map(name -> "pg_catalog.to_regclass(" + Quote.literal(name) + ")")
                        .collect(Collectors.joining(", ", "ARRAY[", "]"));
        return "CASE WHEN shardfold.is_flushed() THEN 'flushed' ELSE shardfold.sequence_marks(" + sequences + ") END";
    }
}
