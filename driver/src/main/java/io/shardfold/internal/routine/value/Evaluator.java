package io.shardfold.internal.routine.value;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs the SQL of stored code, as if the application had sent it, and converts values as PL/pgSQL does. */
public final class Evaluator {
    /** Runs a statement of its own, in the transaction that is open. */
    public interface Runner {
        Result run(Request request) throws SQLException;
    }

    private static final List<String> INTEGERS = List.of("smallint", "integer", "bigint", "numeric");

    /** A cast to one of these cuts a value short, where an assignment fails. */
    private static final Pattern LIMITED_LENGTH =
            Pattern.compile("(?i)(char|varchar|nchar|national|bpchar\\(|bit|varbit).*");

    public final StatementContext context;
    public final Types types;
    public final CallStack stack;

    private final Runner runner;
    private final Runner plain;

    /** {@code plain} leaves all stored code in a statement to the servers. */
    public Evaluator(StatementContext context, Source outermost, Runner runner, Runner plain) {
        this.plain = plain;
        this.context = context;
        this.types = new Types(context);
        this.stack = new CallStack(context, outermost);
        this.runner = runner;
    }

    public Result result(Request request) throws SQLException {
        context.checkNotInterrupted();
        try {
            return runner.run(request);
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    public Table run(Request request) throws SQLException {
        return run(request, 0);
    }

    /** A query stops after so many rows, unless that is 0. */
    public Table run(Request request, int mostRows) throws SQLException {
        boolean stops = request.source().kind() == Source.Kind.QUERY;
        return read(result(request.with(ResultOptions.asText(0).withMaxRows(stops ? mostRows : 0))));
    }

    public Table run(String sql) throws SQLException {
        return run(Rewrite.empty().request(sql));
    }

    /** Like {@link #run}, for any number of rows. Empty for a statement that gives none, such as most writes. */
    public Optional<HeldValues> hold(Request request, int mostRows, StagingBudget budget) throws SQLException {
        return hold(result(forHolding(request, mostRows)), budget);
    }

    /** The same for a statement that is known to give rows. */
    public HeldValues hold(Request query, StagingBudget budget) throws SQLException {
        return hold(query, 0, budget).orElseThrow();
    }

    public Optional<HeldValues> holdAsItIs(Request request, StagingBudget budget) throws SQLException {
        return hold(plain.run(forHolding(request, 0)), budget);
    }

    /** Only a transaction lets rows be fetched a few at a time. */
    private Request forHolding(Request request, int mostRows) {
        if (request.source().kind() != Source.Kind.QUERY) {
            return request.with(ResultOptions.asText(0));
        }
        return request.with(
                mostRows == 0 && context.inTransaction()
                        ? TextRows.streaming(request.source())
                        : ResultOptions.asText(0).withMaxRows(mostRows));
    }

    private Optional<HeldValues> hold(Result given, StagingBudget budget) throws SQLException {
        try (Result result = given) {
            return result.hasRows()
                    ? Optional.of(
                            HeldValues.ofRows(budget, types.of(result.parts().get(0)), TextRows.exact(result, context)))
                    : Optional.empty();
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    /** Closes the result. */
    public Table read(Result given) throws SQLException {
        try (Result result = given) {
            if (!result.hasRows()) {
                return new Table(null, List.of(), Math.max(result.count(), 0));
            }
            Type type = types.of(result.parts().get(0));
            return Table.of(
                    type,
                    TextRows.readAll(result, context).stream()
                            .map(row -> Value.row(type, Arrays.<@Nullable String>asList(row)))
                            .toList());
        }
    }

    /** The columns of a query that gives one row. */
    public List<Value> values(Request query) throws SQLException {
        return run(query).rows().get(0).fields();
    }

    /** The columns that a statement would give. */
    public Type describe(Request request) throws SQLException {
        Connection home = context.describer();
        return describe(request, statement -> types.of(statement.getMetaData(), home));
    }

    /** The type of an expression in a statement. Home gives it to a new parameter that stands beside the expression. */
    public Type typeOf(Request statement, Expr expr) throws SQLException {
        int added = statement.parameters().size() + 1;
        Splice text = new Splice(statement.source().canonical());
        Source probe =
                Source.canonical(text.replace(expr.span(), "COALESCE(%s, $%d)".formatted(text.text(expr.span()), added))
                        .text());
        Request request = statement.with(probe).withParameters(added, List.of(new Parameter.Untyped(null)));
        return types.named(describe(request, described -> described
                .getParameterMetaData()
                .getParameterTypeName(probe.slots().indexOf(added) + 1)));
    }

    private interface Description<T> {
        T of(PreparedStatement statement) throws SQLException;
    }

    private <T> T describe(Request request, Description<T> description) throws SQLException {
        Connection home = context.describer();
        Request prepared = request.with(Source.canonical(request.source().canonical()));
        return ServerColumn.describing(home, () -> {
            try (PreparedStatement statement = Statements.toDescribe(home, prepared)) {
                return description.of(statement);
            }
        });
    }

    /** The value as a variable of this type would hold it. A record takes on the type of what it is given. */
    public Value convert(Value value, Type type) throws SQLException {
        if (type.isRecord()
                && (value.isNull() || value.type().isRow())
                && type.fields().isEmpty()) {
            return value.type().isRow() ? value : Value.nullOf(type);
        }
        if (fitsAsItIs(value, type)) {
            return new Value(type, value.text());
        }
        if (type.isRow() && value.type().isRow() && !type.isDomain()) {
            return toRow(value.fields(), type);
        }
        if (type.isRecord()) {
            throw Errors.server("42804", "cannot assign non-composite value to a record variable");
        }
        Rewrite query = Rewrite.empty();
        // A domain may forbid a NULL that is cast to it.
        String model = type.isDomain() ? "(CAST('{}' AS %s[]))[1]" : "CAST(NULL AS %s)";
        String converted =
                "shardfold.assigned_value(%s, %s)".formatted(query.bind(value), model.formatted(type.name()));
        String sql = LIMITED_LENGTH.matcher(type.sql()).matches()
                ? "SELECT v FROM pg_catalog.json_to_record(pg_catalog.json_build_object('v', CAST(%s AS text))) AS t (v %s)"
                : "SELECT CAST(%s AS %s)";
        return new Value(
                type,
                values(query.request(sql.formatted(converted, type.sql())))
                        .get(0)
                        .text());
    }

    private static boolean fitsAsItIs(Value value, Type type) {
        Type from = value.type();
        if (value.isNull() && !type.isDomain()) {
            return true;
        }
        if (type.isRecord() || from.isRecord()) {
            return from.equals(type);
        }
        int width = INTEGERS.indexOf(from.name());
        return from.sql().equals(type.sql())
                || (type.sql().equals(from.name()) && !type.isDomain())
                || (width >= 0 && width < INTEGERS.indexOf(type.sql()))
                || (type.equals(Type.TEXT)
                        && (width >= 0
                                || from.equals(Type.UNKNOWN)
                                || from.name().equals("character varying")));
    }

    /** Fills a row by position. Fields that get no value are NULL. */
    public Value toRow(List<Value> values, Type type) throws SQLException {
        List<@Nullable String> texts = new ArrayList<>();
        for (Type.Field field : type.fields()) {
            texts.add(
                    texts.size() < values.size()
                            ? convert(values.get(texts.size()), field.type()).text()
                            : null);
        }
        return Value.row(type, texts);
    }

    /** Runs PL/pgSQL statements on home. */
    public void onHome(String block) throws SQLException {
        Request request = Rewrite.empty().request("DO " + Quote.literal(block));
        Statements.execute(context.use(Node.HOME, Access.READ), request, context.notices())
                .close();
    }

    /** An array or row with another value at a path such as {@code [2].name}. SQL has no expression for that. */
    public Value withPart(Value whole, String path, Value part) throws SQLException {
        onHome(
                "DECLARE v %s := %s; BEGIN v%s := %s; PERFORM pg_catalog.set_config('shardfold.value', v::text, true); END"
                        .formatted(
                                whole.type().sql(),
                                whole.literal(),
                                path,
                                part.type().isRecord() ? Quote.literal(part.text()) : part.literal()));
        return new Value(whole.type(), Rows.text(context.describer(), "SHOW shardfold.value"));
    }
}
