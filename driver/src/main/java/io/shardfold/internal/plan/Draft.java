package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Binder;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.keys.Anchors;
import io.shardfold.internal.plan.keys.KeyFlow;
import io.shardfold.internal.plan.keys.Pins;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement on its way to a plan: its text, bound and analysed. A rewrite makes a new draft from new text. */
final class Draft {
    final Planner planner;
    final Source sql;
    final Block top;
    final KeyFlow flow;
    final Anchors anchors;

    /** The lowest parameter number that is not in use. */
    final int freeParameter;

    private @Nullable Pins pins;

    Draft(Planner planner, Source sql, Tree tree, int freeParameter) throws SQLException {
        this.planner = planner;
        this.sql = sql;
        this.top = Binder.bind(tree, planner.map, planner.scope);
        this.flow = KeyFlow.of(top, planner.useConstraints);
        this.anchors = new Anchors(flow);
        this.freeParameter = freeParameter;
    }

    Pins pins() {
        if (pins == null) {
            pins = new Pins(sql, top, flow, planner.useConstraints);
        }
        return pins;
    }

    String text(Span span) {
        return span.in(sql.canonical());
    }

    List<String> texts(List<? extends Expr> exprs) {
        return exprs.stream().map(expr -> text(expr.span())).toList();
    }

    /** An expression's text for a select list, where {@code t.*} alone would be its columns and not its row. */
    String asItem(Expr expr) {
        return expr instanceof Expr.Star ? "COALESCE(" + text(expr.span()) + ")" : text(expr.span());
    }

    Names names() throws SQLException {
        return planner.names();
    }

    /** The top block's locking clauses, each with a space before it. */
    String locks() {
        return top.locks().stream().map(lock -> " " + text(lock.span())).collect(Collectors.joining());
    }

    Splice splice() {
        return new Splice(sql.canonical());
    }

    /** The tokens in a part of the text. */
    List<Token> tokens(Span span) {
        List<Token> all = sql.tokens();
        Comparator<Token> byStart = Comparator.comparingInt(Token::start);
        int first = Collections.binarySearch(all, new Token(Token.Kind.END, span.start(), 0, ""), byStart);
        int last = Collections.binarySearch(all, new Token(Token.Kind.END, span.end(), 0, ""), byStart);
        return all.subList(first < 0 ? -first - 1 : first, last < 0 ? -last - 1 : last);
    }

    /** The blocks whose text is the statement's own, and so can be edited. */
    List<Block> ownBlocks() {
        return top.all().stream().filter(block -> !block.isInView()).toList();
    }

    /** The sharded tables that it reads or writes. */
    List<Range> shardedTables() {
        return top.allRanges().stream()
                .filter(range -> range.isSharded() && !isUnused(range.block()))
                .toList();
    }

    static boolean isUnused(Block block) {
        return block.path().stream().anyMatch(step -> step.role() == Block.Role.UNUSED_CTE);
    }

    /** Whether it changes or locks rows. */
    boolean writes() {
        return top.all().stream().anyMatch(block -> writesRows(block) || callsVolatileCode(block));
    }

    /** Whether its count, or its result, shows every row that it changes or locks. */
    boolean reportsWrites() {
        if (top.all().stream()
                .anyMatch(block -> callsVolatileCode(block) || (block.parent() != null && writesRows(block)))) {
            return false;
        }
        if (top.tree() instanceof Query query) {
            return query.limit() == null;
        }
        Range target = top.target();
        Relation table = target == null ? null : target.relation();
        return (top.tree() instanceof Write.Update || top.tree() instanceof Write.Delete)
                && table != null
                && table.view() == null
                && table.triggers().isEmpty();
    }

    private static boolean writesRows(Block block) {
        return block.tree() instanceof Write || !block.locks().isEmpty();
    }

    private static boolean callsVolatileCode(Block block) {
        return block.calls().stream()
                .map(Block.Call::routine)
                .anyMatch(routine -> routine.isVolatile() && !routine.builtIn());
    }

    /** The nodes that a pushed-down form of it must run on. */
    Route route() {
        return pins().of(shardedTables())
                .map(keys -> new Route(List.copyOf(keys)))
                .orElse(Route.ALL);
    }

    /** Runs its own text on those nodes. One that was cut from it needs its own route, which counts its constants. */
    Plan.Fanout onNodes(Source text) throws SQLException {
        Draft sent = withText(text);
        return SplitStages.fanout(sent, sent.route(), writes());
    }

    /** The draft of a text that has the same parameters. */
    Draft withText(Source text) throws SQLException {
        return text.equals(sql) ? this : new Draft(planner, text, text.tree(), freeParameter);
    }

    /** Plans another text that has the same parameters. */
    Plan replan(String text) throws SQLException {
        return planner.plan(text, freeParameter);
    }

    /** Adds the constraints that the analysis has used. */
    Plan noted(Plan plan) {
        List<String> notes =
                Stream.concat(flow.notes().stream(), anchors.notes().stream()).toList();
        return notes.isEmpty() ? plan : new Plan.Noted(notes, plan);
    }
}
