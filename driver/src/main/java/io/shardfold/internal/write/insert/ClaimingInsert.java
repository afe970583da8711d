package io.shardfold.internal.write.insert;

import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.effects.claims.RowClaims;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** An INSERT of one row that gives the values of its table's claimed keys as constants, or has home evaluate them. */
record ClaimingInsert(Relation table, ValuesGrid grid, KeyRouter router, Set<String> columns) {

    /** Null unless nothing but its one row can change a claim. */
    static @Nullable ClaimingInsert of(BoundWrite bound, Write.Insert insert, ValuesGrid grid) {
        Set<String> columns = RowClaims.columnsOf(bound.base());
        // A default, a check or a policy can call a function that writes other rows.
        boolean writesOthers = bound.map().code().ofWrite(bound.base().oid()).has(Reach.Trait.SHARDED_TRIGGERS);
        boolean alone = bound.layers().isEmpty()
                && !writesOthers
                && insert.onConflict() == null
                && Effects.of(bound.map()).ofCalls(bound.source()) == Effects.Need.NOTHING;
        return alone && !columns.isEmpty() && columns.stream().allMatch(grid::isKnown)
                ? new ClaimingInsert(bound.base(), grid, bound.router(), columns)
                : null;
    }

    /** Empty if a value is one that the node may store in another form. */
    Optional<RowClaims> claims(WriteContext context, @Nullable String[] evaluated) throws SQLException {
        ConstantValue key = grid.key(0);
        int bucket = router.bucket(key == null ? evaluated[grid.evaluatedKey()] : key.value(context));
        Map<String, String> texts = new HashMap<>();
        for (String column : columns) {
            Object value = grid.known(column, context, evaluated);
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
}
