package io.shardfold.internal.sql;

import io.shardfold.internal.metadata.Reach;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.SettingUses;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the calls in text that the parser does not read, such as DDL or a DO block. It may find too many. */
public final class CallScan {
    private static final Routine READER_ON_HOME = new Routine(
            SettingUses.READER, true, false, false, false, new Reach(Set.of(), false, true, false), -1, null);

    private static final Set<String> BEFORE_A_NAME = Set.of("(", "cast", "text", "varchar", "name");

    private CallScan() {}

    /** What a call runs. Only home can read a setting of its own server, or one whose name is computed. */
    public static Optional<Routine> routine(ShardMap map, Expr.Call call) {
        Optional<Routine> routine = map.routine(call.function());
        if (!call.function().equals(SettingUses.READER) || call.arguments().isEmpty()) {
            return routine;
        }
        Expr name = call.arguments().get(0);
        while (name instanceof Expr.Cast cast) {
            name = cast.operand();
        }
        return name instanceof Expr.Literal literal && SettingUses.isAlikeOnNodes(literal.value())
                ? routine
                : Optional.of(READER_ON_HOME);
    }

    /** Whether a token is the string with which the argument of {@code current_setting} begins, cast or not. */
    public static boolean namesSetting(List<Token> tokens, int index) {
        if (tokens.get(index).kind() != Token.Kind.STRING) {
            return false;
        }
        int before = index - 1;
        while (before > 0 && tokens.get(before).isAny(BEFORE_A_NAME)) {
            before--;
        }
        return before >= 0 && tokens.get(before).value().equals(SettingUses.READER);
    }

    /** The routines whose names stand before an opening parenthesis. */
    public static Stream<Routine> routines(ShardMap map, List<Token> tokens) {
        return IntStream.range(1, tokens.size())
                .filter(i -> tokens.get(i).is("(") && tokens.get(i - 1).isName())
                .mapToObj(i -> map.routine(tokens.get(i - 1).value()))
                .flatMap(Optional::stream);
    }
}
