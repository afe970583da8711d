package io.shardfold.internal.routine;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.call.Calls;
import io.shardfold.internal.routine.trigger.RowWrite;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stored code in a statement that concerns the driver, judged from its words.
 *
 * @param routines those that it calls and that home cannot run by itself, or might not be able to
 * @param fires whether it may fire a trigger that the driver must, or takes a default that uses a sharded table
 * @param block the PL/pgSQL of a DO block that home cannot run by itself
 */
record CodeUse(
        List<Routine> routines, boolean fires, @Nullable String block) {
    static final CodeUse NONE = new CodeUse(List.of(), false, null);

    static CodeUse of(ShardMap map, Source source) {
        if (map.nodes().isEmpty()) {
            return NONE;
        }
        TokenCursor words = source.cursor();
        if (words.at("do")) {
            return source.isOneChange() ? NONE : ofBlock(map, source);
        }
        boolean truncates = words.at("truncate");
        if (source.kind() != Source.Kind.QUERY
                && source.kind() != Source.Kind.CALL
                && !source.kind().isWrite()
                && !truncates
                && !words.at("declare")) {
            return NONE;
        }
        CodePlacement placement = CodePlacement.of(map);
        boolean fires = source.uses().relations().stream()
                .filter(name -> truncates || name.access() == Uses.Access.WRITE)
                .flatMap(name -> map.named(name.name()).stream())
                .anyMatch(table -> placement.mayFire(table) || RowWrite.hasDefaultForDriver(map, table));
        return new CodeUse(Calls.calledBy(map, source.uses()), fires, null);
    }

    private static CodeUse ofBlock(ShardMap map, Source source) {
        String code = String.join("", source.blockCode());
        Uses uses = Uses.of(code);
        boolean administers = uses.calls().stream().anyMatch(call -> call.function()
                .matches("create_(distributed|reference)_.*|undistribute_table|alter_distributed_table|shardfold_.*"));

        return source.blockLanguage().equals("plpgsql")
                        && (administers || CodePlacement.leavesHome(map.code().reachOf(uses)))
                ? new CodeUse(List.of(), false, code)
                : NONE;
    }

    boolean any() {
        return fires || block != null || !routines.isEmpty();
    }
}
