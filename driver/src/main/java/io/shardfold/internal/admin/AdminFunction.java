package io.shardfold.internal.admin;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The admin functions. Their signatures are in the catalog's scripts, and their manual is docs/functions.md. */
enum AdminFunction {
    SHARDFOLD_ADD_NODE,
    SHARDFOLD_UPDATE_NODE,
    SHARDFOLD_REMOVE_NODE,
    SHARDFOLD_TAKE_OVER_NODES,
    SHARDFOLD_ADD_REPLICA,
    SHARDFOLD_REMOVE_REPLICA,
    SHARDFOLD_REBALANCE,
    SHARDFOLD_DRAIN_NODE,
    SHARDFOLD_UNDRAIN_NODE,
    SHARDFOLD_ISOLATE_KEY,
    CREATE_DISTRIBUTED_TABLE,
    SHARDFOLD_DISTRIBUTE,
    CREATE_REFERENCE_TABLE,
    UNDISTRIBUTE_TABLE,
    ALTER_DISTRIBUTED_TABLE,
    CREATE_DISTRIBUTED_FUNCTION,
    SHARDFOLD_ALLOW_CROSSING,
    RUN_COMMAND_ON_WORKERS,
    RUN_COMMAND_ON_COLOCATED_PLACEMENTS,
    SHARDFOLD_REBALANCE_PLAN,
    SHARDFOLD_NODE_SIZES,
    SHARDFOLD_ACTIVITY,
    SHARDFOLD_CREATE_RESTORE_POINT,
    SHARDFOLD_VERIFY;

    private static final Map<String, AdminFunction> BY_NAME =
            Stream.of(values()).collect(Collectors.toUnmodifiableMap(AdminFunction::sqlName, function -> function));

    /** Citus keeps its functions in {@code pg_catalog}, and scripts written for it may say so. */
    private static final Set<String> SCHEMAS = Set.of("shardfold", "pg_catalog");

    /** The calls in a statement, in order, by the place of the function's name with any schema. */
    static Map<Span, AdminFunction> calledIn(Source source) {
        Map<Span, AdminFunction> calls = new LinkedHashMap<>();
        for (TokenCursor in = source.cursor(); !in.atEnd(); in.next()) {
            Token name = in.peek();
            if (in.peek(1).is("(") && name.isName() && !in.peek(-1).is("as")) {
                Token first = in.peek(-1).is(".") ? in.peek(-2) : name;
                named(name.value())
                        .filter(function -> first.equals(name) || SCHEMAS.contains(first.value()))
                        .ifPresent(function -> calls.put(first.span().through(name.span()), function));
            }
        }
        return calls;
    }

    static Optional<AdminFunction> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    String sqlName() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean distributesTables() {
        return this == CREATE_DISTRIBUTED_TABLE || this == SHARDFOLD_DISTRIBUTE || this == CREATE_REFERENCE_TABLE;
    }

    boolean placesTables() {
        return distributesTables() || this == UNDISTRIBUTE_TABLE || this == ALTER_DISTRIBUTED_TABLE;
    }

    /** Whether neighbouring calls are made as one. Tables with rows that refer to each other can only go together. */
    boolean goesWith(AdminFunction next) {
        return distributesTables()
                ? next.distributesTables()
                : next == this && (placesTables() || this == SHARDFOLD_ADD_NODE);
    }

    /** Adding the first node, and what a migration calls, which must also run where there will never be one. */
    boolean worksWithoutNodes() {
        return distributesTables()
                || switch (this) {
                    case SHARDFOLD_ADD_NODE,
                            UNDISTRIBUTE_TABLE,
                            ALTER_DISTRIBUTED_TABLE,
                            CREATE_DISTRIBUTED_FUNCTION,
                            SHARDFOLD_ALLOW_CROSSING,
                            RUN_COMMAND_ON_WORKERS -> true;
                    default -> false;
                };
    }

    boolean movesBuckets() {
        return this == SHARDFOLD_REBALANCE || this == SHARDFOLD_DRAIN_NODE || this == SHARDFOLD_ISOLATE_KEY;
    }
}
