package io.shardfold.internal.admin;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A place where a statement calls an admin function. The span covers its name, with any schema. */
record CallSite(AdminFunction function, Span name) {
    /** Citus keeps its functions in {@code pg_catalog}, and scripts written for it may say so. */
    private static final Set<String> SCHEMAS = Set.of("shardfold", "pg_catalog");

    static List<CallSite> in(Source source) {
        List<Token> tokens = source.tokens();
        List<CallSite> sites = new ArrayList<>(0);
        for (int i = 1; i + 1 < tokens.size(); i++) {
            if (tokens.get(i + 1).is("(") && tokens.get(i).isName()) {
                at(tokens, i).ifPresent(sites::add);
            }
        }
        return sites;
    }

    private static Optional<CallSite> at(List<Token> tokens, int index) {
        Token name = tokens.get(index);
        boolean qualified = index > 1 && tokens.get(index - 1).is(".");
        Token first = qualified ? tokens.get(index - 2) : name;
        if (tokens.get(index - 1).is("as") || (qualified && !SCHEMAS.contains(first.value()))) {
            return Optional.empty();
        }
        return AdminFunction.named(name.value())
                .map(function -> new CallSite(function, first.span().through(name.span())));
    }
}
