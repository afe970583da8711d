package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchors;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.planner.keys.KeyFlow;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement on its way to a plan: its text, with its names resolved and its keys analysed. It never changes. A rule
 * edits the text, and the result is bound anew.
 */
public final class BoundStatement {
    public final PlanningContext context;
    public final Source sql;
    public final Block top;
    public final KeyFlow flow;
    public final Anchors anchors;

    /** The lowest parameter number that is not in use. */
    public final int freeParameter;

    private final Map<Var, Set<Route.Key>> policyKeys;
    private @Nullable ConstantKeys constants;

    public BoundStatement(PlanningContext context, Source sql, Tree tree, int freeParameter) throws SQLException {
        this.context = context;
        this.sql = sql;
        this.top = context.bind(tree);
        this.flow = new KeyFlow(top, context.useConstraints);
        this.anchors = new Anchors(flow);
        this.freeParameter = freeParameter;
        this.policyKeys = PolicyKeys.of(context, top);
    }

    public ConstantKeys constants() {
        if (constants == null) {
            constants = new ConstantKeys(sql, context.map, top, flow, context.useConstraints, policyKeys);
        }
        return constants;
    }

    /** The relation that it writes. It must be a write. */
    public Range target() {
        return Objects.requireNonNull(top.target());
    }

    /** The blocks whose text is the statement's own, and so can be edited. */
    public List<Block> ownBlocks() {
        return top.all().stream().filter(block -> !block.isInView()).toList();
    }

    public String text(Span span) {
        return span.in(sql.canonical());
    }

    public String text(Expr expr) {
        return text(expr.span());
    }

    public List<String> texts(List<? extends Expr> exprs) {
        return exprs.stream().map(this::text).toList();
    }

    /** An expression's text for a select list, where {@code t.*} alone would be its columns and not its row. */
    public String asItem(Expr expr) {
        return expr instanceof Expr.Star ? "COALESCE(" + text(expr) + ")" : text(expr);
    }

    /** A FROM clause of this range alone, with a space before it. */
    public String from(Range range) {
        return " FROM " + text(range.syntax().span());
    }

    /** The top block's locking clauses, each with a space before it. */
    public String locks() {
        return top.locks().stream().map(lock -> " " + text(lock.span())).collect(Collectors.joining());
    }

    /** The tokens in a part of the text. */
    public List<Token> tokens(Span span) {
        List<Token> all = sql.tokens();
        Comparator<Token> byStart = Comparator.comparingInt(Token::start);
        int first = Collections.binarySearch(all, new Token(Token.Kind.END, span.start(), 0, ""), byStart);
        int last = Collections.binarySearch(all, new Token(Token.Kind.END, span.end(), 0, ""), byStart);
        return all.subList(first < 0 ? -first - 1 : first, last < 0 ? -last - 1 : last);
    }

    public Span firstToken(Span span) {
        return tokens(span).get(0).span();
    }

    public boolean saysCollate(Span span) {
        return tokens(span).stream().anyMatch(token -> token.is("collate"));
    }

    public Splice splice() {
        return new Splice(sql.canonical());
    }

    /** Plans an edited text; empty if nothing was edited. */
    public Optional<Plan> replan(Splice edited) throws SQLException {
        String text = edited.text();
        return text.equals(sql.canonical())
                ? Optional.empty()
                : Optional.of(context.replanner.plan(text, freeParameter));
    }

    /** The columns of a query that was made from its text. */
    public List<ColumnType> describe(String query) throws SQLException {
        return context.ask(() -> context.catalog.describe(Source.canonical(query)));
    }

    /** The names of the columns of one of its ranges. Unlike {@link #describe}, it needs no privilege on them. */
    public List<String> columnNames(Range range) throws SQLException {
        return range.isOpen() || range.isLocal()
                ? context.ask(() -> context.catalog.validate(Source.canonical("SELECT *" + from(range))))
                : range.vars().stream().map(Var::name).toList();
    }

    /** The names of its columns, as PostgreSQL gives them. */
    public List<String> columnNames() throws SQLException {
        return sql.equals(context.original) ? context.validate() : context.ask(() -> context.catalog.validate(sql));
    }

    /** Whether a part of its text calls no volatile function. */
    boolean isRepeatable(Span part) {
        return ownBlocks().stream().flatMap(own -> own.callsIn(part)).noneMatch(Block.Call::isVolatile);
    }

    /** Whether it changes or locks rows. */
    public boolean writes() {
        return callsVolatileCode() || changesRows();
    }

    /** Whether it does so itself, and not only through its functions. */
    boolean changesRows() {
        return top.all().stream().anyMatch(BoundStatement::writesRows);
    }

    /** Such a statement neither waits for a row nor promises to find them all. */
    boolean skipsLocked() {
        return ownBlocks().stream().flatMap(block -> block.locks().stream()).anyMatch(Query.Lock::skipLocked);
    }

    /** Whether its count, or its result, shows every row that it changes or locks. */
    boolean reportsWrites() {
        if (callsVolatileCode() || top.all().stream().skip(1).anyMatch(BoundStatement::writesRows)) {
            return false;
        }
        if (top.tree() instanceof Query query) {
            return query.limit() == null;
        }
        Relation table = target().relation();
        return (top.tree() instanceof Write.Update || top.tree() instanceof Write.Delete)
                && table != null
                && table.view() == null
                && table.triggers().isEmpty();
    }

    private static boolean writesRows(Block block) {
        return block.tree() instanceof Write || !block.locks().isEmpty();
    }

    private boolean callsVolatileCode() {
        return top.allCalls()
                .anyMatch(call -> call.isVolatile() && !call.routine().builtIn());
    }

    /** The nodes that can have the rows of these tables that it needs. */
    public Route route(List<Range> tables) {
        return constants().of(tables).map(keys -> new Route(List.copyOf(keys))).orElse(Route.ALL);
    }

    /** Runs its own text on the nodes. One that was cut from it needs its own route, which counts its constants. */
    public Plan.Fanout onNodes(Source text) throws SQLException {
        BoundStatement sent = withText(text);
        return StageSplits.fanout(sent, sent.route(sent.top.shardedTables()), writes());
    }

    /** Binds another text that has the same parameters. */
    public BoundStatement withText(Source text) throws SQLException {
        return text.equals(sql) ? this : new BoundStatement(context, text, text.tree(), freeParameter);
    }

    /** Adds the constraints that the analysis has used. */
    public Plan noted(Plan plan) {
        return flow.notes().isEmpty() ? plan : new Plan.Noted(flow.notes(), plan);
    }
}
