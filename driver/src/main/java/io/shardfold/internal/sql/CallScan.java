package io.shardfold.internal.sql;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the calls in text that the parser does not read, such as DDL or a DO block. It may find too many. */
public final class CallScan {
    private CallScan() {}

    /** The routines whose names stand before an opening parenthesis. */
    public static Stream<Routine> routines(ShardMap map, List<Token> tokens) {
        return IntStream.range(1, tokens.size())
                .filter(i -> tokens.get(i).is("(") && tokens.get(i - 1).isName())
                .mapToObj(i -> map.routine(tokens.get(i - 1).value()))
                .flatMap(Optional::stream);
    }
}
