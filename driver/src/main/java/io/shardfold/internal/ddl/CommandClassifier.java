package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.Set;

/** Tells from a utility statement's first words what the nodes must do about it, and so what runs it. */
final class CommandClassifier {
    interface CommandRunner {
        Result run(UtilityCommand command) throws SQLException;
    }

    /** For a statement that is of no concern to the nodes or the map. */
    private static final CommandRunner HOME_ONLY = UtilityCommand::onHome;

    private static final CommandRunner TEMPORARY = DefinitionCommands::changeTemporary;
    private static final CommandRunner DEFINITION = DefinitionCommands::change;
    private static final Set<String> TEMP = Set.of("temp", "temporary");
    private static final Set<String> ROLES = Set.of("role", "user", "group");
    private static final Set<String> SERVER_WIDE = Set.of("database", "tablespace", "subscription", "system");

    private CommandClassifier() {}

    /** Text that is not valid SQL may be given any handler, since home runs it first and rejects it. */
    static CommandRunner of(Source source, Set<String> temporary) {
        TokenCursor in = source.cursor();
        Token first = in.next();
        return switch (first.isName() || first.is("(") ? first.value() : "") {
            case "create" -> ofCreate(in, temporary);
            case "alter" -> ofAlter(in, temporary);
            case "drop" -> ofDrop(in, temporary);
            case "grant", "revoke" -> in.skipTo("on") ? DEFINITION : RoleCommands::run;
            case "reassign", "import" -> DEFINITION;
            case "do", "call", "execute" -> CodeCommands::run;
            case "select", "with", "(" -> TableFromQuery::create;
            case "refresh" -> TableFromQuery::materialize;
            case "truncate" -> TableCommands::truncate;
            case "lock" -> TableCommands::lock;
            case "vacuum", "analyze", "analyse", "cluster", "reindex" -> UpkeepCommands::run;
            default -> HOME_ONLY;
        };
    }

    private static CommandRunner ofCreate(TokenCursor in, Set<String> temporary) {
        in.accept("or", "replace");
        in.acceptAny("global", "local");
        boolean temp = in.atAny(TEMP);
        in.acceptAny("temp", "temporary", "unlogged", "unique");
        if (in.accept("table")) {
            if (in.skipTo("as", "inherits") && in.at("as")) {
                return TableFromQuery::create;
            }
            return temp && in.atEnd() ? TEMPORARY : DEFINITION;
        }
        if (in.accept("index")) {
            boolean concurrently = in.at("concurrently");
            if (in.skipTo("on") && in.accept("on") && isTemporary(in, temporary)) {
                return concurrently ? HOME_ONLY : TEMPORARY;
            }
            return concurrently ? ConcurrentCommands::createIndex : DEFINITION;
        }
        if (in.at("materialized")) {
            return TableFromQuery::materialize;
        }
        return temp ? TEMPORARY : ofOther(in);
    }

    private static CommandRunner ofAlter(TokenCursor in, Set<String> temporary) {
        if (in.accept("table")) {
            in.accept("if", "exists");
            if (isTemporary(in, temporary)) {
                return TEMPORARY;
            }
            return in.skipTo("detach") && in.skipTo("concurrently") ? ConcurrentCommands::remove : DEFINITION;
        }
        if (in.at("database")) {
            return in.peek(2).is("reset")
                            || (in.peek(2).is("set") && !in.peek(3).is("tablespace"))
                    ? DEFINITION
                    : HOME_ONLY;
        }
        return in.atAny(ROLES) && in.peek(2).is("in") && in.peek(3).is("database") ? DEFINITION : ofOther(in);
    }

    private static CommandRunner ofDrop(TokenCursor in, Set<String> temporary) {
        if (in.at("index", "concurrently")) {
            return ConcurrentCommands::remove;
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

    private static CommandRunner ofOther(TokenCursor in) {
        if (in.atAny(ROLES)) {
            return in.at("user", "mapping", "for") || in.at("user", "mapping", "if") ? HOME_ONLY : RoleCommands::run;
        }
        return in.atAny(SERVER_WIDE) ? HOME_ONLY : DEFINITION;
    }

    private static boolean isTemporary(TokenCursor in, Set<String> temporary) {
        in.accept("only");
        String name = in.peek().value();
        return in.peek(1).is(".") ? name.equals("pg_temp") : temporary.contains(name);
    }
}
