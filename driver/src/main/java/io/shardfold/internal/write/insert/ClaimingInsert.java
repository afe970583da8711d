package io.shardfold.internal.write.insert;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.claims.RowClaims;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** An INSERT ... VALUES that gives the values of its table's claimed keys as constants, or has home evaluate them. */
record ClaimingInsert(Relation table, ValuesGrid grid, KeyRouter router, Set<String> columns) {

    /** Null unless nothing but its own rows can change a claim. */
    static @Nullable ClaimingInsert of(BoundWrite bound, Write.Insert insert, ValuesGrid grid) {
        Set<String> columns = RowClaims.columnsOf(bound.base());
        // A default, a check or a policy can call a function that writes other rows.
        boolean writesOthers = bound.map().code().ofWrite(bound.base().oid()).has(Reach.Trait.SHARDED_TRIGGERS);
        boolean alone = bound.layers().isEmpty()
                && !writesOthers
                && insert.onConflict() == null
                && insert.with() == null
                && Effects.of(bound.map()).ofCalls(bound.source()) == Effects.Need.NOTHING;
        return alone && !columns.isEmpty() && columns.stream().allMatch(grid::isKnown)
                ? new ClaimingInsert(bound.base(), grid, bound.router(), columns)
                : null;
    }

    /** Empty if a value is one that the node may store in another form. */
    Optional<RowClaims> claims(WriteContext context, int row, @Nullable String[] evaluated) throws SQLException {
        ConstantValue key = grid.key(row);
        int bucket = router.bucket(key == null ? evaluated[grid.evaluatedKey()] : key.value(context));
        Map<String, String> texts = new HashMap<>();
        for (String column : columns) {
            Object value = grid.known(row, column, context, evaluated);
            if (value instanceof BigDecimal number && number.scale() == 0) {
                texts.put(column, number.toPlainString());
            } else if (value instanceof Long
                    || value instanceof Integer
                    || value instanceof Short
                    || value instanceof UUID) {
                texts.put(column, value.toString());
            } else if (value instanceof String text && !text.endsWith(" ")) {
                texts.put(column, text);
            }
        }
        return bucket == KeyKind.UNKNOWN || texts.size() < columns.size()
                ? Optional.empty()
                : RowClaims.of(context.statement(), table, bucket, texts);
    }

    /** Runs the INSERT of all rows and makes their claims. {@code evaluated} is empty if no cell is. */
    Result insertAll(WriteContext context, List<@Nullable String[]> evaluated, WritePlan insert) throws SQLException {
        List<RowClaims> known = new ArrayList<>();
        for (int row = 0; row < grid.size() && known.size() == row; row++) {
            claims(context, row, evaluated.isEmpty() ? new String[0] : evaluated.get(row))
                    .ifPresent(known::add);
        }
        boolean allKnown = known.size() == grid.size();
        Result result = insert.run(allKnown ? context.within(RowClaims.NOT_LOGGED) : context);
        try {
            if (allKnown) {
                RowClaims.makeAll(context.statement(), known);
            } else {
                Claims.settle(context.statement());
            }
            return result;
        } catch (SQLException e) {
            Failures.discard(result);
            throw e;
        }
    }
}
