package io.shardfold.internal.write.update;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.InPlaceWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE that sets the shard key to a constant. ORMs set it in every UPDATE, nearly always to the value that it
 * has, so that case costs no more than any other UPDATE:
 *
 * <ul>
 *   <li>{@code SET tenant = 7 WHERE tenant = 7}, and {@code coalesce(NULL, tenant)}, change no key.
 *   <li>{@code SET tenant = 7 WHERE id = 3} finds at most one row. It is tried with {@code AND tenant = 7}, on one
 *       node, and if that changes a row then it was the only one.
 * </ul>
 */
final class ConstantKeyUpdate implements WritePlan {
    /** The kinds of key whose equal values are the same value, unlike 1.0 and 1.00. */
    private static final Set<KeyKind> ONE_SPELLING = Set.of(KeyKind.INTEGER, KeyKind.TEXT, KeyKind.UUID);

    private final BoundWrite bound;
    private final ConstantValue assigned;
    private final boolean nullKeepsKey;
    private final InPlaceWrite plain;
    private final LockThenWrite general;

    /** The constants that WHERE requires columns to equal. */
    private final Map<String, ConstantValue> required = new HashMap<>();

    /** The columns of a unique key that are among those; empty if there is none. */
    private final List<String> identity;

    private final boolean identityIsChecked;
    private final boolean affectsOtherRows;
    private final @Nullable InPlaceWrite guess;

    private ConstantKeyUpdate(
            BoundWrite bound, Assignments assignments, ConstantValue assigned, boolean nullKeepsKey, InPlaceWrite plain)
            throws SQLException {
        this.assigned = assigned;
        this.nullKeepsKey = nullKeepsKey;
        this.plain = plain;
        this.bound = bound;
        Write update = bound.write();
        this.general = new LockThenWrite(bound, assignments, plain);
        Assignments.equalities(bound, update.where(), (column, value) -> {
            ConstantValue constant = bound.constant(value);
            if (constant != null) {
                required.put(column.name(), constant);
            }
        });
        List<String> changed = assignments.columns().stream().map(Column::name).toList();
        Optional<UniqueKey> unique = bound.base().uniqueKeys().stream()
                .filter(key -> key.trusted() && !key.columns().isEmpty())
                .filter(key ->
                        required.keySet().containsAll(key.columns()) && Collections.disjoint(key.columns(), changed))
                .max(Comparator.comparing(UniqueKey::checked));
        this.identity = unique.map(UniqueKey::columns).orElse(List.of());
        this.identityIsChecked = unique.filter(UniqueKey::checked).isPresent();
        Relation table = bound.base();
        this.affectsOtherRows = table.triggers().contains(Relation.Event.UPDATE)
                || table.foreignKeys().stream().anyMatch(key -> key.parent() == table.root())
                || table.uniqueKeys().stream()
                        .anyMatch(key -> key.columns().isEmpty()
                                || (!key.columns().containsAll(identity)
                                        && !Collections.disjoint(key.columns(), changed)));
        Expr where = update.where();
        if (where == null
                || identity.isEmpty()
                || update.with() != null
                || required.containsKey(bound.key().name())) {
            this.guess = null;
        } else {
            Splice text = bound.splice();
            assignments.spellOutDefaults(text);
            String key = bound.qualified(bound.visibleName(bound.key()).orElseThrow());
            String condition = "%s AND %s = %s".formatted(bound.text(where), key, bound.text(assigned.expr()));
            text.replace(where.span(), condition + leaveOutKey(text));
            this.guess = new InPlaceWrite(bound.edited(text));
        }
    }

    /**
     * Takes the key out of SET where nobody could tell, which spares the node the triggers that watch that column. Gives
     * a condition to add, for the privilege that the assignment would have needed.
     */
    private String leaveOutKey(Splice text) {
        List<Write.Assignment> all = bound.write().assignments();
        Column key = bound.key();
        int position = all.stream().map(Write.Assignment::value).toList().indexOf(assigned.expr());
        if (position < 0
                || all.size() == 1
                || all.stream()
                                .flatMap(each -> each.targets().stream())
                                .filter(target -> target.column().equals(key.name()))
                                .count()
                        > 1
                || key.generation() == Column.Generation.IDENTITY_ALWAYS
                || !bound.layers().isEmpty()
                || bound.base().triggers().contains(Relation.Event.UPDATE)
                || !ONE_SPELLING.contains(bound.router().kind())
                || !key.type().startsWith(key.plainType())) {
            return "";
        }
        Span own = all.get(position).span();
        text.replace(
                position == 0
                        ? new Span(own.start(), all.get(1).span().start())
                        : new Span(all.get(position - 1).span().end(), own.end()),
                " ");
        return " AND shardfold.may_update(%s, %s)"
                .formatted(Quote.literal(bound.base().sqlName()), Quote.literal(key.name()));
    }

    /** The general plan, unless the key is set to a constant or to {@code coalesce(constant, key)}. */
    static WritePlan of(BoundWrite bound, Assignments assignments, InPlaceWrite plain) throws SQLException {
        Expr value = assignments.toKey().orElseThrow().written();
        boolean nullKeepsKey = value instanceof Expr.Call call
                && call.name().equals(List.of("coalesce"))
                && call.arguments().size() == 2
                && bound.baseColumn(call.arguments().get(1))
                        .filter(bound.key()::equals)
                        .isPresent();
        ConstantValue assigned = bound.constant(nullKeepsKey ? value.operands().get(0) : value);
        return assigned == null
                ? new LockThenWrite(bound, assignments, plain)
                : new ConstantKeyUpdate(bound, assignments, assigned, nullKeepsKey, plain);
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        if (keepsKey(context)) {
            return plain.run(context);
        }
        if (guess != null && canGuess(context)) {
            Result result = guess.run(context);
            if (result.changedAny()) {
                return result;
            }
            result.close();
        }
        return general.run(context);
    }

    @Override
    public Optional<Plan> explain(WriteContext context) throws SQLException {
        if (keepsKey(context)) {
            return Optional.empty();
        }
        return guess != null && canGuess(context)
                ? Optional.of(context.queries().plan(guess.statement(context)))
                : general.explain(context);
    }

    @Override
    public boolean mayAffectOtherRows() {
        return affectsOtherRows;
    }

    /** A wrong guess is made good after later entries have run, so those must be for other rows. */
    @Override
    public List<@Nullable Dispatch> dispatch(WriteContext context, List<Request> entries) throws SQLException {
        List<@Nullable Dispatch> all = new ArrayList<>();
        Set<List<String>> rows = new HashSet<>();
        for (Request request : entries) {
            WriteContext entry = context.with(request);
            boolean first = identity.isEmpty()
                    || rows.add(identity.stream()
                            .map(column -> text(required.get(column), entry))
                            .toList());
            if (first && keepsKey(entry)) {
                all.add(plain.dispatchOne(entry, false));
            } else {
                all.add(first && guess != null && canGuess(entry) ? guess.dispatchOne(entry, true) : null);
            }
        }
        return all;
    }

    private boolean keepsKey(WriteContext context) {
        if (assigned.value(context) == null) {
            return nullKeepsKey;
        }
        ConstantValue old = required.get(bound.key().name());
        if (old == null || !assignsKnownKey(context)) {
            return false;
        }
        return assigned.value(context) instanceof KeyKind.Convertible key
                ? key.equals(old.value(context))
                : text(old, context).equals(text(assigned, context));
    }

    private boolean canGuess(WriteContext context) {
        return (identityIsChecked || context.statement().settings().constraintRules()) && assignsKnownKey(context);
    }

    private boolean assignsKnownKey(WriteContext context) {
        Object key = assigned.value(context);
        return key != null && bound.router().bucket(key) != KeyKind.UNKNOWN;
    }

    /** A value that is opaque to us might equal any other, so all of those look alike. */
    private static String text(@Nullable ConstantValue constant, WriteContext context) {
        Object value = constant == null ? null : constant.value(context);
        return value instanceof Number || value instanceof String || value instanceof UUID ? "=" + value : "?";
    }
}
