package io.shardfold.internal.write;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.Query;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.Token;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * MERGE. If each source row is on the node of its target row, the query planner runs it there. Otherwise queries find
 * the rows that each clause acts on, lock them and compute their values, and the client applies the clauses.
 */
final class MergePlan implements WritePlan {
    /** A clause that acts, the columns that it writes, and their values as SQL. */
    private record Action(Write.When when, List<Column> columns, List<String> values, Optional<Refusal> obstacle) {}

    private final Scene scene;
    private final Write.Merge merge;
    private final WriteTarget target;
    private final KeyRouter router;
    private final List<Action> actions = new ArrayList<>();

    /** The statement for the planner, with its defaults spelled out, or null if no node could run it. */
    private final @Nullable Source inPlace;

    MergePlan(Scene scene, Write.Merge merge, WriteTarget target) throws SQLException {
        this.scene = scene;
        this.merge = merge;
        this.target = target;
        this.router = KeyRouter.of(target.base());
        Splice text = new Splice(scene.source().canonical());
        boolean local = true;
        for (Write.When when : merge.clauses()) {
            local &= switch (when.action()) {
                case UPDATE -> addUpdate(when, text);
                case INSERT -> addInsert(when, text);
                case DELETE -> actions.add(new Action(when, List.of(), List.of(), Optional.empty()));
                case NOTHING -> true;
            };
        }
        this.inPlace = local ? scene.edited(text) : null;
    }

    /** Whether a node can run the clause. */
    private boolean addUpdate(Write.When when, Splice text) throws SQLException {
        Assignments assignments = Assignments.of(scene, target, when.assignments());
        if (!assignments.isValid()) {
            return false;
        }
        actions.add(new Action(when, assignments.columns(), assignments.values(), assignments.whyNotStore()));
        assignments.spellOutDefaults(text);
        return !assignments.needHomeForEachRow()
                && !assignments.mayChangeKey(when.match() == Write.When.Match.MATCHED ? merge.on() : null);
    }

    /** Whether a node can run the clause. The defaults that matter to us join its values. */
    private boolean addInsert(Write.When when, Splice text) throws SQLException {
        Optional<InsertColumns> given = InsertColumns.of(
                target, scene.source(), when.columns(), when.values().size());
        if (given.isEmpty()) {
            return false;
        }
        List<Token> words = scene.source().tokens().stream()
                .filter(token -> when.span().contains(token.span()))
                .toList();
        int overriding = IntStream.range(0, words.size())
                .filter(i -> words.get(i).is("overriding"))
                .findFirst()
                .orElse(-1);
        boolean ignoresIdentities = overriding >= 0 && words.get(overriding + 1).is("user");
        InsertColumns columns = given.get().supplying(Defaults.toSupply(scene, target, given.get(), router, true));
        List<Column> written = new ArrayList<>();
        List<String> values = new ArrayList<>();
        Demands defaults = Demands.NONE;
        boolean local = true;
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            Expr value = i < when.values().size() ? when.values().get(i) : null;
            if (value == null || value instanceof Expr.Default || (ignoresIdentities && Defaults.isIdentity(column))) {
                defaults = defaults.and(Demands.ofDefault(scene.map(), column));
                local &= !router.isKey(column);
                value = null;
            } else {
                local &= !Assignments.callsHome(scene.map(), value);
            }
            if (column.generation() != Column.Generation.COMPUTED) {
                written.add(column);
                values.add(value == null ? Defaults.sql(column) : scene.text(value));
            }
        }
        actions.add(new Action(
                when,
                written,
                IntStream.range(0, values.size())
                        .mapToObj(i -> TextRows.cast(values.get(i), written.get(i)))
                        .toList(),
                Optional.of(Assignments.PARTIAL).filter(refusal -> isPartial(when))));
        if (defaults.equals(Demands.NONE)) {
            return local;
        }
        List<String> names = written.stream()
                .flatMap(column -> target.visibleName(column).stream())
                .toList();
        int afterCondition = when.condition() == null
                ? when.span().start()
                : when.condition().span().end();
        Token verb = words.stream()
                .filter(token -> token.start() >= afterCondition && token.is("insert"))
                .findFirst()
                .orElseThrow();
        text.replace(
                verb.span().through(when.span()),
                "INSERT (%s)%s VALUES (%s)"
                        .formatted(
                                Quote.names(names),
                                overriding >= 0 && !ignoresIdentities ? " OVERRIDING SYSTEM VALUE" : "",
                                String.join(", ", values)));
        return local
                && !defaults.central()
                && !defaults.hiddenClock()
                && names.size() == written.size()
                && !isPartial(when);
    }

    private static boolean isPartial(Write.When when) {
        return when.columns().stream().anyMatch(Write.Target::partial);
    }

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        return inPlace == null ? reroute(writer, request) : writer.planned(request.with(inPlace));
    }

    @Override
    public Result reroute(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        requireDivisible();
        return writer.session().atomically(() -> {
            // Unmatched rows are found first. One that another transaction inserts meanwhile then fails a unique
            // key, as it does in PostgreSQL; found last, it would be neither updated nor inserted.
            Map<Action, List<@Nullable String[]>> rows = new HashMap<>();
            for (Write.When.Match match : List.of(
                    Write.When.Match.NOT_MATCHED, Write.When.Match.MATCHED, Write.When.Match.NOT_MATCHED_BY_SOURCE)) {
                find(writer, request, match, rows);
            }
            List<Result> results = new ArrayList<>();
            for (Write.When.Action kind :
                    List.of(Write.When.Action.DELETE, Write.When.Action.UPDATE, Write.When.Action.INSERT)) {
                for (Action action : actions) {
                    List<@Nullable String[]> found = rows.getOrDefault(action, List.of());
                    boolean describes = rows.isEmpty() && results.isEmpty();
                    if (action.when().action() == kind && (describes || !found.isEmpty())) {
                        results.add(apply(writer, request, action, found));
                    }
                }
            }
            return results.isEmpty() ? Result.ofCount(0) : Results.inSequence(results);
        });
    }

    private void requireDivisible() throws SQLException {
        boolean repeatable = scene.isRepeatable(merge.with())
                && scene.isRepeatable(merge.source())
                && scene.isRepeatable(merge.on())
                && merge.clauses().stream()
                        .allMatch(when -> when.condition() == null || scene.isRepeatable(when.condition()));
        if (!repeatable) {
            throw Errors.refusal(
                    "this MERGE needs rows from other nodes, and its source or a condition is volatile or writes",
                    "Join source and target on their shard keys, or store the source in a table first.");
        }
        Optional<Refusal> obstacle = actions.stream()
                .flatMap(action -> action.obstacle().stream())
                .findFirst()
                .or(() -> new BaseWrite(scene, target, new Splice(""), merge.returning()).whyNotReturn(true));
        if (obstacle.isPresent()) {
            throw obstacle.get().toException();
        }
    }

    /** Adds the rows of the clauses of one kind. Each is located, unless it is to be inserted, and has its values. */
    private void find(
            Writer writer, Request request, Write.When.Match match, Map<Action, List<@Nullable String[]>> rows)
            throws SQLException {
        List<Action> acting = actions.stream()
                .filter(action -> action.when().match() == match)
                .toList();
        if (acting.isEmpty()) {
            return;
        }
        int located = match == Write.When.Match.NOT_MATCHED ? 0 : Located.WIDTH;
        Set<Located> seen = new HashSet<>();
        for (@Nullable String[] row : writer.read(request.with(query(match, acting)))) {
            if (located > 0 && !seen.add(Located.of(row))) {
                throw Errors.server(
                        "21000",
                        "MERGE command cannot affect row a second time",
                        "Ensure that not more than one source row matches any one target row.");
            }
            int chosen = Integer.parseInt(row[located]);
            Action action = acting.get(chosen);
            int first = located
                    + 1
                    + acting.subList(0, chosen).stream()
                            .mapToInt(other -> other.values().size())
                            .sum();
            @Nullable
            String[] edit = Arrays.copyOf(row, located + action.values().size());
            System.arraycopy(row, first, edit, located, action.values().size());
            rows.computeIfAbsent(action, unused -> new ArrayList<>()).add(edit);
        }
    }

    /** Each kind of clause gets a FROM with just the tables that it can see, so that names mean what they did. */
    private Source query(Write.When.Match match, List<Action> acting) {
        StringBuilder choice = new StringBuilder("CASE");
        for (Write.When when : merge.clauses()) {
            if (when.match() == match) {
                int index = acting.stream().map(Action::when).toList().indexOf(when);
                choice.append(" WHEN %s THEN %d"
                        .formatted(when.condition() == null ? "true" : scene.text(when.condition()), index));
            }
        }
        choice.append(" END");
        StringJoiner items = new StringJoiner(", ").add(choice);
        for (int i = 0; i < acting.size(); i++) {
            Action action = acting.get(i);
            for (int v = 0; v < action.values().size(); v++) {
                items.add("CASE WHEN %s = %d THEN %s END"
                        .formatted(choice, i, action.values().get(v)));
            }
        }
        String source = scene.text(merge.source().span());
        String on = scene.text(merge.on());
        String locked = " AND " + choice + " >= 0 FOR UPDATE OF " + target.label();
        return Source.canonical(scene.with(merge)
                + switch (match) {
                    case MATCHED ->
                        "SELECT %s, %s FROM %s, %s WHERE %s%s"
                                .formatted(Located.columns(target), items, Located.from(target), source, on, locked);
                    case NOT_MATCHED_BY_SOURCE ->
                        "SELECT %s, %s FROM %s WHERE NOT EXISTS (SELECT FROM %s WHERE %s)%s"
                                .formatted(Located.columns(target), items, Located.from(target), source, on, locked);
                    case NOT_MATCHED ->
                        "SELECT %s FROM %s WHERE NOT EXISTS (SELECT FROM %s WHERE %s) AND %s >= 0"
                                .formatted(
                                        items, source, scene.text(merge.target().span()), on, choice);
                });
    }

    private Result apply(Writer writer, Request request, Action action, List<@Nullable String[]> rows)
            throws SQLException {
        String verb = action.when().action().name();
        Splice text = new Splice(scene.source().canonical());
        for (Query.Item item : merge.returning() == null
                ? List.<Query.Item>of()
                : merge.returning().items()) {
            Walk.all(item.expr(), Expr.Call.class).stream()
                    .filter(call -> call.function().equals("merge_action"))
                    .forEach(call -> text.replace(call.span(), "(SELECT '" + verb + "'::text AS merge_action)"));
        }
        BaseWrite baseWrite = new BaseWrite(scene, target, text, merge.returning());

        if (action.when().action() == Write.When.Action.INSERT) {
            InsertForm form =
                    new InsertForm(target, InsertColumns.whole(action.columns()).withKey(router), baseWrite);
            List<Integer> drawn = IntStream.range(
                            action.columns().size(), form.columns().size())
                    .boxed()
                    .toList();
            return new RowInsert(form, router, List.of())
                    .insert(writer, request, Defaults.fill(writer.session(), rows, form.columns(), drawn));
        }
        writer.requirePrivilege(target, verb);
        RowEdits edits = new RowEdits(writer, request, target, baseWrite);
        return action.when().action() == Write.When.Action.DELETE
                ? edits.delete(rows)
                : edits.update(action.columns(), rows);
    }
}
