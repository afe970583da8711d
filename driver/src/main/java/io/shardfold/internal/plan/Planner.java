package io.shardfold.internal.plan;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.bind.Binder;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans one statement. It takes the first that is provably right: home, one node, or the first {@link Rule} that
 * applies. The last rule always does, since it can stage every table.
 */
public final class Planner {
    private static final List<Rule> RULES = List.of(
            Normalize::spellOutTable,
            Normalize::dropParentheses,
            Normalize::tellNamesakesApart,
            Normalize::dropUnusedCtes,
            OneClock::apply,
            WritingCtes::apply,
            RemoveWork::apply,
            WritePushdown::apply,
            QueryPushdown::apply);

    final ShardMap map;
    final NameScope scope;
    final boolean useConstraints;
    private final Advisor advisor;
    private final Source original;
    private final int freeParameter;
    private @Nullable Node insertsAt;
    private @Nullable List<String> columnNames;
    private @Nullable Names names;

    /** {@code parameters} is how many the caller binds. */
    public Planner(ShardMap map, NameScope scope, boolean useConstraints, Advisor advisor, Source sql, int parameters) {
        this.map = map;
        this.scope = scope;
        this.useConstraints = useConstraints;
        this.advisor = advisor;
        this.original = sql;
        this.freeParameter = Math.max(parameters, sql.parameterCount()) + 1;
    }

    /**
     * The plan that sends the statement to one server as it is, if there is one. It does not depend on the types of
     * parameters, nor on constants other than through its route.
     */
    public Optional<Plan> verbatim() throws SQLException {
        Optional<Draft> draft = draft(original, freeParameter);
        return draft.isEmpty() ? Optional.of(new Plan.Home(original)) : Routing.oneNode(draft.get());
    }

    /** A plan that is right wherever the statement's keys turn out to be. */
    public Plan general() throws SQLException {
        Optional<Draft> draft = draft(original, freeParameter);
        if (draft.isEmpty()) {
            return new Plan.Home(original);
        }
        Optional<Plan> rewritten = RowAddresses.apply(draft.get());
        return rewritten.isPresent() ? rewritten.get() : applyRules(draft.get());
    }

    /** The same for a routed step of another plan, whose keys have turned out to be on several nodes. */
    public Plan generalStep() throws SQLException {
        return applyRules(draft(original, freeParameter).orElseThrow());
    }

    /** The plan for an INSERT whose rows are known to belong on one node. */
    public Plan insertAt(Node node) throws SQLException {
        insertsAt = node;
        return general();
    }

    @Nullable
    Node insertsAt() {
        return insertsAt;
    }

    Plan plan(String text, int free) throws SQLException {
        validate();
        Source sql = Source.canonical(text);
        Optional<Draft> draft = draft(sql, free);
        if (draft.isEmpty()) {
            return new Plan.Home(sql);
        }
        Optional<Plan> routed =
                insertsAt != null && sql.kind().isWrite() ? Optional.empty() : Routing.oneNode(draft.get());
        return routed.isPresent() ? routed.get() : applyRules(draft.get());
    }

    private Plan applyRules(Draft draft) throws SQLException {
        Optional<Refusal> refusal = Routing.unsafeFunction(draft);
        if (refusal.isPresent()) {
            validate();
            throw refusal.get().toException();
        }
        return Rule.first(draft, RULES).orElseThrow();
    }

    /** Empty if the statement needs no node. One that names no sharded relation is not even parsed. */
    private Optional<Draft> draft(Source sql, int free) throws SQLException {
        if (sql.tokens().stream().noneMatch(this::mayNeedNodes)) {
            return Optional.empty();
        }
        Draft draft = new Draft(this, sql, parse(sql), free);
        return draft.top.allRanges().stream().noneMatch(Range::isSharded)
                        && Routing.distributedCalls(draft).isEmpty()
                ? Optional.empty()
                : Optional.of(draft);
    }

    private boolean mayNeedNodes(Token token) {
        return token.isName()
                && (map.named(token.value()).stream()
                                .anyMatch(relation -> relation.placement() == Relation.Placement.SHARDED)
                        || map.routine(token.value())
                                .filter(routine -> routine.keyKind() != null)
                                .isPresent());
    }

    private Tree parse(Source sql) throws SQLException {
        try {
            return sql.kind() == Source.Kind.CALL ? Routing.asQuery(sql) : sql.tree();
        } catch (SQLException e) {
            if (!"42601".equals(e.getSQLState())) {
                throw e;
            }
            validate();
            throw Errors.refusal(
                    "the statement uses syntax that Shardfold cannot read: " + e.getMessage(),
                    "Write it another way, and report the syntax so that it can be added.");
        }
    }

    /** Home checks the user's own text before any rewrite is made of it, so that errors are about that text. */
    List<String> validate() throws SQLException {
        if (columnNames == null) {
            columnNames = writesJoinView() ? List.of() : advisor.validate(original);
        }
        return columnNames;
    }

    Names names() throws SQLException {
        if (names == null) {
            names = new Names(original, Binder.bind(parse(original), map, scope));
        }
        return names;
    }

    /** Home would reject a write to a view that only the driver can write. */
    private boolean writesJoinView() throws SQLException {
        Relation target = original.kind().isWrite() && parses() && original.tree() instanceof Write write
                ? map.resolve(write.target().name(), scope).orElse(null)
                : null;
        return target != null
                && target.view() != null
                && Target.tableUnder(target, map).isEmpty()
                && Target.keyOf(target, map).isPresent();
    }

    private boolean parses() {
        try {
            original.tree();
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    List<ColumnType> describe(String query) throws SQLException {
        return askAboutRewrite(() -> advisor.describe(Source.canonical(query)));
    }

    /** The names of a draft's columns, as PostgreSQL gives them. */
    List<String> columnNames(Draft draft) throws SQLException {
        return draft.sql.equals(original) ? validate() : askAboutRewrite(() -> advisor.validate(draft.sql));
    }

    long rows(String query) throws SQLException {
        return askAboutRewrite(() -> advisor.rows(Source.canonical(query)));
    }

    /** The position of an error would point into a text that the user has not seen. */
    private <T> T askAboutRewrite(SqlWork<T> question) throws SQLException {
        validate();
        try {
            return question.run();
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    long bytes(Range table) throws SQLException {
        Relation relation = table.relation();
        return relation == null || relation.view() != null ? 0 : advisor.bytes(relation);
    }

    List<String> primaryKey(String table) throws SQLException {
        validate();
        return advisor.primaryKey(table);
    }

    boolean mayRead(Relation relation) throws SQLException {
        return advisor.mayRead(relation);
    }
}
