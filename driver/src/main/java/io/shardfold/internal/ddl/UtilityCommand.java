package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** One utility statement in one session, with what all its runners need: its tokens, home, and which tables the nodes have. */
record UtilityCommand(StatementContext context, Request request, Ddl.Dispatch dispatch) {
    Source source() {
        return request.source();
    }

    TokenCursor cursor() {
        return source().cursor();
    }

    /** The same command with another canonical text. */
    UtilityCommand rewritten(String canonical) {
        return new UtilityCommand(context, request.with(Source.canonical(canonical)), dispatch);
    }

    /** The session finds out at commit whether home wrote. */
    Connection home() throws SQLException {
        return context.use(Node.HOME, Access.READ);
    }

    Result onHome() throws SQLException {
        return Statements.execute(home(), request, context.notices());
    }

    List<Node> nodes() throws SQLException {
        return context.map().nodes();
    }

    /** Reads the tables that TRUNCATE, LOCK, VACUUM or ANALYZE lists: each one's name, by its text with ONLY and columns. */
    static Map<String, List<String>> tableList(TokenCursor in) throws SQLException {
        Map<String, List<String>> tables = new LinkedHashMap<>();
        do {
            int start = in.offset();
            in.accept("only");
            List<String> name = in.at("(") ? in.parenthesized(in::qualifiedName) : in.qualifiedName();
            in.accept("*");
            in.optionalNames();
            tables.put(in.textFrom(start), name);
        } while (in.accept(","));
        return tables;
    }

    /** Reads such a list, and writes it again with only what the nodes have. */
    String tablesOnNodes(TokenCursor in) throws SQLException {
        StringJoiner list = new StringJoiner(", ");
        for (Map.Entry<String, List<String>> table : tableList(in).entrySet()) {
            if (isOnNodes(table.getValue())) {
                list.add(table.getKey());
            }
        }
        return list.toString();
    }

    Optional<Relation> resolve(List<String> name) throws SQLException {
        return context.map().resolve(name, context.scope());
    }

    boolean isOnNodes(List<String> name) throws SQLException {
        return resolve(name).filter(UtilityCommand::isOnNodes).isPresent();
    }

    static boolean isOnNodes(Relation relation) {
        Relation.View view = relation.view();
        return view != null ? view.onNodes() : relation.placement() != Placement.LOCAL;
    }

    /** The relations that have the name of one of these tokens, in any schema. */
    static Stream<Relation> namedAmong(ShardMap map, List<Token> tokens) {
        return tokens.stream().filter(Token::isName).flatMap(token -> map.named(token.value()).stream());
    }
}
