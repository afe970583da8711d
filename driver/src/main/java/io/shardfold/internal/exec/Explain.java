package io.shardfold.internal.exec;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.rows.TextArray;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Write;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** EXPLAIN: shows a statement's stages and their nodes, and under a step that one server can explain, its own plan. */
final class Explain {
    private static final Set<String> OFF = Set.of("false", "off", "0");

    private final Queries queries;
    private final StatementContext context;
    private final Request request;
    private final List<String> lines = new ArrayList<>();
    private final Trace trace = new Trace();

    /** The words before the statement, less ANALYZE, which must not run the statement a second time. */
    private final List<String> options = new ArrayList<>();

    private boolean analyze;
    private boolean asText = true;

    Explain(Queries queries, Request request) {
        this.queries = queries;
        this.context = queries.context();
        this.request = request;
    }

    Result run() throws SQLException {
        Source statement = Source.canonical(request.source().canonical().substring(readOptions()));
        if (statement.kind() != Source.Kind.QUERY && !statement.kind().isWrite()) {
            return queries.run(new Plan.Home(request.source()), request);
        }
        Request inner = request.with(statement).with(ResultOptions.DEFAULT);
        lines.addAll(queries.dispatch.explainCode(queries, inner));
        if (asText && queries.dispatch.makesCalls(queries, inner)) {
            queries.validate(inner);
            lines.add("The statement is planned when the driver has the results of that code");
            long start = System.nanoTime();
            return listing(analyze ? queries.dispatch(inner).drain() : 0, System.nanoTime() - start);
        }
        Plan plan;
        try {
            Optional<Plan> own =
                    statement.kind().isWrite() ? queries.dispatch.explain(queries, inner) : Optional.empty();
            plan = own.isPresent() ? own.get() : queries.plan(inner);
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
        if (!asText) {
            return inOtherFormat(plan, inner);
        }
        long start = System.nanoTime();
        long rows = analyze ? execute(plan, inner) : 0;
        long nanos = System.nanoTime() - start;
        plan.accept(new Lines(inner, "", true));
        return listing(rows, nanos);
    }

    private Result listing(long rows, long nanos) throws SQLException {
        if (analyze) {
            lines.add(String.format(Locale.ROOT, "Total: %d rows in %.3f ms", rows, nanos / 1e6));
        }
        Source listing = Source.canonical("SELECT unnest(CAST($1 AS text[])) AS \"QUERY PLAN\"");
        return queries.run(
                new Plan.Home(listing), new Request(listing, List.of(TextArray.of(lines)), request.options()));
    }

    /** Gives the offset of the statement. */
    private int readOptions() {

        List<Token> tokens = request.source().tokens();
        boolean list = tokens.size() > 2
                && tokens.get(1).is("(")
                && tokens.get(2).isName()
                && !tokens.get(2).isAny(Set.of("select", "with", "values", "table"));
        int next = list ? 2 : 1;
        while (next < tokens.size() && (list || tokens.get(next).isAny(Set.of("analyze", "analyse", "verbose")))) {
            String name = tokens.get(next++).value();
            boolean valued = list && next < tokens.size() && !tokens.get(next).isAny(Set.of(",", ")"));
            option(name, valued ? tokens.get(next++).value().toLowerCase(Locale.ROOT) : "true");
            list = list && next < tokens.size() && tokens.get(next++).is(",");
        }
        return next < tokens.size()
                ? tokens.get(next).start()
                : request.source().canonical().length();
    }

    private void option(String name, String value) {
        switch (name) {
            case "analyze", "analyse" -> analyze = !OFF.contains(value);
            case "format" -> asText = value.equals("text");
            case "timing", "wal", "serialize" -> {}
            default -> options.add(Quote.name(name) + " " + Quote.literal(value));
        }
    }

    /** A program reads these formats, and expects one server's plan. */
    private Result inOtherFormat(Plan plan, Request inner) throws SQLException {
        List<Node> servers = queries.verbatimOn(plan, inner).orElse(List.of());
        if (servers.size() != 1 || (analyze && plan.writes())) {
            throw Errors.refusal(
                    "EXPLAIN gives only the text format for a statement that needs several servers, or that it runs to write",
                    "Leave out FORMAT.");
        }
        Node server = servers.get(0);
        return queries.execute.run(server, context.use(server, Access.READ), request);
    }

    /** A write goes the whole way of a write, so that keys and reference tables are kept right. */
    private long execute(Plan plan, Request inner) throws SQLException {
        if (inner.source().kind().isWrite()) {
            queries.traceWith(trace);
            queries.passReturnedRows(inner.source(), part -> Result.ofCount(part.drain()));
            try {
                return queries.dispatch(inner).drain();
            } finally {
                queries.traceWith(null);
            }
        }
        ServerCall counting = (server, connection, step) -> count(queries.execute.run(server, connection, step));
        return queries.execution(request.source(), trace)
                .start(plan, inner.with(ResultOptions.asText(TextRows.FETCH_SIZE)), counting)
                .drain();
    }

    private Result count(Result result) throws SQLException {
        if (!result.hasRows()) {
            return result;
        }
        long rows = 0;
        long bytes = 0;
        try (TextRows text = new TextRows(result)) {
            for (@Nullable String[] row; (row = text.next()) != null; rows++) {
                for (String value : row) {
                    bytes += 1 + (value == null ? 1 : value.length());
                }
            }
        }
        return trace.withBytes(Result.ofCount(rows), bytes);
    }

    /** Writes the lines of a plan. */
    private final class Lines implements Plan.Visitor<Boolean> {
        private final Request inner;
        private final String indent;

        /** Whether the plan gives the statement's result, and not that of a stage. */
        private final boolean last;

        Lines(Request inner, String indent, boolean last) {
            this.inner = inner;
            this.indent = indent;
            this.last = last;
        }

        private boolean add(String line) {
            return lines.add(indent + line);
        }

        private void addPart(String heading, Plan part) throws SQLException {
            add(heading);
            part.accept(new Lines(inner, indent + "    ", false));
        }

        @Override
        public Boolean noted(Plan.Noted plan) throws SQLException {
            plan.notes().forEach(note -> add("Constraint: " + note));
            return plan.plan().accept(this);
        }

        @Override
        public Boolean staged(Plan.Staged plan) throws SQLException {
            for (Plan.Stage stage : plan.stages()) {
                String end = stage.columns() > 1 ? "..$" + (stage.firstParameter() + stage.columns() - 1) : "";
                addPart("Stage $%d%s: %s".formatted(stage.firstParameter(), end, stage.reason()), stage.plan());
                trace.sizeOf(stage)
                        .ifPresent(size -> add("    Staged: %d rows, %d bytes".formatted(size.rows(), size.bytes())));
            }
            Optional<Trace.Replacement> ran = trace.replacement(plan);
            ran.map(Trace.Replacement::why).ifPresent(this::add);
            return ran.map(Trace.Replacement::plan).orElse(plan.rest()).accept(this);
        }

        @Override
        public Boolean lockFirst(Plan.LockFirst plan) throws SQLException {
            if (plan.poll() == null) {
                addPart("Find the next rows without a lock:", plan.candidates());
            } else {
                addPart(
                        "Find the next free rows, and let go of them:",
                        plan.poll().freeRows());
            }
            addPart("Lock them, and repeat until there are enough:", plan.lock());
            return plan.rest().accept(this);
        }

        @Override
        public Boolean delegated(Plan.Delegated plan) {
            return add("Run as a statement of its own: " + oneLine(plan.sql()));
        }

        @Override
        public Boolean reroute(Plan.Reroute plan) {
            return add("Each new row is sent to the node of its key: " + plan.reason());
        }

        @Override
        public Boolean home(Plan.Home plan) throws SQLException {
            return addStep("On home", plan, plan.sql(), Node.HOME);
        }

        @Override
        public Boolean routed(Plan.Routed plan) throws SQLException {
            List<Node> nodes = nodes(plan.route(), plan.sql(), inner);
            if (nodes.size() > 1) {
                Optional<Plan> ran = trace.replacement(plan).map(Trace.Replacement::plan);
                return (ran.isPresent() ? ran.get() : queries.plans.generalStep(withBlanks(inner.with(plan.sql()))))
                        .accept(this);
            }
            String claim = plan.route().keys().stream()
                    .filter(Route.UniqueRow.class::isInstance)
                    .map(key ->
                            ", found through " + ((Route.UniqueRow) key).key().name())
                    .distinct()
                    .collect(Collectors.joining());
            return addStep("Routed to " + nodes.get(0) + claim, plan, plan.sql(), nodes.get(0));
        }

        @Override
        public Boolean fanout(Plan.Fanout plan) throws SQLException {
            List<Node> nodes = nodes(plan.route(), plan.sql(), inner);
            String ids = nodes.stream().map(node -> String.valueOf(node.id())).collect(Collectors.joining(", "));
            String where = (nodes.size() == 1 ? "node " : "nodes ") + ids + howDivided(plan) + howMerged(plan.merge());
            return addStep("Pushed down to " + where, plan, plan.sql(), nodes.get(0));
        }

        private boolean addStep(String heading, Plan plan, Source sql, Node explainer) throws SQLException {
            if (trace.wasLeftToNextStep(plan)) {
                return add("Left to the next step, as a subquery");
            }
            add(heading);
            add("  SQL: " + oneLine(sql));
            for (Trace.Visit visit : trace.visits(plan)) {
                String rows = visit.rows() < 0 ? "" : visit.rows() + " rows, ";
                String bytes = visit.bytes() < 0 ? "" : visit.bytes() + " bytes, ";
                add(String.format(Locale.ROOT, "  %s: %s%.3f ms", visit.server(), rows + bytes, visit.nanos() / 1e6));
            }
            if (sql.parameterCount() <= inner.parameters().size() && (last || options.contains("\"verbose\" 'true'"))) {
                addServerPlan(explainer, inner.with(sql), indent);
            }
            return true;
        }
    }

    private List<Node> nodes(Route route, Source sql, Request inner) throws SQLException {
        return queries.router.nodes(route, sql, withBlanks(inner.with(sql)).parameters());
    }

    /** Stands in for the rows that stages would give. */
    private static Request withBlanks(Request step) {
        int missing = step.source().parameterCount() - step.parameters().size();
        return step.withParameters(
                step.parameters().size() + 1, Collections.nCopies(Math.max(0, missing), new Parameter.Untyped(null)));
    }

    private void addServerPlan(Node server, Request step, String indent) throws SQLException {
        // A write to a join view is rewritten on its way, and no server can explain it as it stands.
        if (step.source().kind().isWrite()
                && context.map()
                        .resolve(((Write) step.source().tree()).target().name(), context.scope())
                        .filter(relation -> relation.view() != null)
                        .isPresent()) {
            return;
        }
        String explain = options.isEmpty() ? "EXPLAIN " : "EXPLAIN (" + String.join(", ", options) + ") ";
        Request own = step.with(Source.canonical(explain + step.source().canonical()));
        try (Result plan = queries.execute.run(server, context.use(server, Access.READ), own)) {
            Result.Order cursor = plan.cursor();
            for (ResultSet row = cursor.next(); row != null; row = cursor.next()) {
                lines.add(indent + "  | " + row.getString(1));
            }
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    /** The text with one space for each run of white space and comments. */
    private static String oneLine(Source sql) {
        StringBuilder line = new StringBuilder();
        int end = -1;
        for (Token token : sql.tokens()) {
            line.append(end >= 0 && token.start() > end ? " " : "")
                    .append(token.span().in(sql.canonical()));
            end = token.end();
        }
        return line.toString();
    }

    private static String howDivided(Plan.Fanout fanout) {
        return fanout.splits().stream()
                .map(split -> ", each with its own keys of $" + (split.firstParameter() + split.keyColumn()))
                .collect(Collectors.joining());
    }

    private static String howMerged(Plan.@Nullable Merge merge) {
        if (merge == null) {
            return "";
        }
        return (merge.keys().isEmpty() ? "" : ", merged in order")
                + (merge.limit() == Plan.Merge.ALL ? "" : ", first " + merge.limit() + " taken");
    }
}
