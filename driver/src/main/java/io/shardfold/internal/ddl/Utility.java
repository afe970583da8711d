package io.shardfold.internal.ddl;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.util.Set;

/** The kinds of utility statement, by what the nodes must do about them. */
enum Utility {
    /** Of no concern to the nodes or the map. */
    HOME_ONLY,
    /** Makes, changes or drops only temporary relations. */
    TEMPORARY,
    /** May change any definition. */
    DEFINITION,
    /** DO, CALL or EXECUTE. */
    CODE,
    /** CREATE TABLE AS or SELECT INTO. */
    TABLE_FROM_QUERY,
    MATERIALIZED_VIEW,
    ROLE,
    TRUNCATE,
    LOCK,
    /** VACUUM, ANALYZE, CLUSTER or REINDEX. */
    UPKEEP,
    CREATE_INDEX_CONCURRENTLY,
    /** DROP INDEX or DETACH PARTITION. */
    REMOVE_CONCURRENTLY;

    private static final Set<String> TEMP = Set.of("temp", "temporary");
    private static final Set<String> ROLES = Set.of("role", "user", "group");
    private static final Set<String> SERVER_WIDE = Set.of("database", "tablespace", "subscription", "system");

    /** Text that is not valid SQL may be given any kind, since home runs it first and rejects it. */
    static Utility of(Source source, Set<String> temporary) {
        TokenCursor in = source.cursor();
        Token first = in.next();
        return switch (first.isName() || first.is("(") ? first.value() : "") {
            case "create" -> ofCreate(in, temporary);
            case "alter" -> ofAlter(in, temporary);
            case "drop" -> ofDrop(in, temporary);
            case "grant", "revoke" -> in.skipTo("on") ? DEFINITION : ROLE;
            case "reassign", "import" -> DEFINITION;
            case "do", "call", "execute" -> CODE;
            case "select", "with", "(" -> TABLE_FROM_QUERY;
            case "refresh" -> MATERIALIZED_VIEW;
            case "truncate" -> TRUNCATE;
            case "lock" -> LOCK;
            case "vacuum", "analyze", "analyse", "cluster", "reindex" -> UPKEEP;
            default -> HOME_ONLY;
        };
    }

    private static Utility ofCreate(TokenCursor in, Set<String> temporary) {
        in.accept("or", "replace");
        in.acceptAny("global", "local");
        boolean temp = in.atAny(TEMP);
        in.acceptAny("temp", "temporary", "unlogged", "unique");
        if (in.accept("table")) {
            if (in.skipTo("as", "inherits") && in.at("as")) {
                return TABLE_FROM_QUERY;
            }
            return temp && in.atEnd() ? TEMPORARY : DEFINITION;
        }
        if (in.accept("index")) {
            boolean concurrently = in.at("concurrently");
            if (in.skipTo("on") && in.accept("on") && isTemporary(in, temporary)) {
                return concurrently ? HOME_ONLY : TEMPORARY;
            }
            return concurrently ? CREATE_INDEX_CONCURRENTLY : DEFINITION;
        }
        if (in.at("materialized")) {
            return MATERIALIZED_VIEW;
        }
        return temp ? TEMPORARY : ofOther(in);
    }

    private static Utility ofAlter(TokenCursor in, Set<String> temporary) {
        if (in.accept("table")) {
            in.accept("if", "exists");
            if (isTemporary(in, temporary)) {
                return TEMPORARY;
            }
            return in.skipTo("detach") && in.skipTo("concurrently") ? REMOVE_CONCURRENTLY : DEFINITION;
        }
        if (in.at("database")) {
            return in.peek(2).is("reset")
                            || (in.peek(2).is("set") && !in.peek(3).is("tablespace"))
                    ? DEFINITION
                    : HOME_ONLY;
        }
        return in.atAny(ROLES) && in.peek(2).is("in") && in.peek(3).is("database") ? DEFINITION : ofOther(in);
    }

    private static Utility ofDrop(TokenCursor in, Set<String> temporary) {
        if (in.at("index", "concurrently")) {
            return REMOVE_CONCURRENTLY;
        }
        if (!in.acceptAny("table", "view")) {
            return ofOther(in);
        }
        in.accept("if", "exists");
        while (isTemporary(in, temporary)) {
            if (!in.skipTo(",") || !in.accept(",")) {
                return TEMPORARY;
            }
        }
        return DEFINITION;
    }

    private static Utility ofOther(TokenCursor in) {
        if (in.atAny(ROLES)) {
            return in.at("user", "mapping", "for") || in.at("user", "mapping", "if") ? HOME_ONLY : ROLE;
        }
        return in.atAny(SERVER_WIDE) ? HOME_ONLY : DEFINITION;
    }

    private static boolean isTemporary(TokenCursor in, Set<String> temporary) {
        in.accept("only");
        String name = in.peek().value();
        return in.peek(1).is(".") ? name.equals("pg_temp") : temporary.contains(name);
    }
}
