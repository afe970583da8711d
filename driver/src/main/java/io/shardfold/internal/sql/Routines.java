package io.shardfold.internal.sql;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells which routines the parts of a syntax tree run. */
public final class Routines {
    private static final Routine READER_ON_HOME = Routine.scalar(SettingUses.READER, false, Reach.of(Reach.Trait.HOME));

    private Routines() {}

    /** What a call or an operator runs. Only home can read a setting of its own server, or one whose name is computed. */
    public static Optional<Routine> of(ShardMap map, Object part) {
        if (!(part instanceof Expr.Call call)) {
            return part instanceof Expr.Operation operation ? map.routine(operation.operator()) : Optional.empty();
        }
        if (call.function().equals(SettingUses.READER) && !call.arguments().isEmpty()) {
            Expr name = call.arguments().get(0);
            while (name instanceof Expr.Cast cast) {
                name = cast.operand();
            }
            if (!(name instanceof Expr.Literal literal && SettingUses.isAlikeOnNodes(literal.value()))) {
                return Optional.of(READER_ON_HOME);
            }
        }
        return map.routine(call.function());
    }

    /** What a part runs, with all that is inside it. */
    public static Stream<Routine> within(ShardMap map, Object part) {
        return Walk.all(part, Expr.class).stream().flatMap(expr -> of(map, expr).stream());
    }
}
