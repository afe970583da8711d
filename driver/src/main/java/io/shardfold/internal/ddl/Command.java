package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.SchemaSql;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** One utility statement in one session. */
record Command(Session session, Request request) {
    Source source() {
        return request.source();
    }

    TokenCursor cursor() {
        return source().cursor();
    }

    /** The same command with another canonical text. */
    Command rewritten(String canonical) {
        return new Command(session, request.with(Source.canonical(canonical)));
    }

    /** The session finds out at commit whether home wrote. */
    Connection home() throws SQLException {
        return session.use(Node.HOME, Access.READ);
    }

    Result onHome() throws SQLException {
        return Statements.execute(home(), request, session.notices());
    }

    List<Node> nodes() throws SQLException {
        return session.map().nodes();
    }

    /** One node after another, so that two sessions which take locks cannot each wait for the other. */
    void onNodes(String sql) throws SQLException {
        for (Node node : nodes()) {
            SchemaSql.execute(session.use(node, Access.WRITE), sql);
        }
    }

    Optional<Relation> resolve(List<String> name) throws SQLException {
        return session.map().resolve(name, session.scope());
    }

    boolean isOnNodes(List<String> name) throws SQLException {
        return resolve(name).filter(Command::isOnNodes).isPresent();
    }

    static boolean isOnNodes(Relation relation) {
        Relation.View view = relation.view();
        return view != null ? view.onNodes() : relation.placement() != Placement.LOCAL;
    }

    /** A sharded table or view that has the name of one of these tokens, in any schema. */
    Optional<Relation> shardedAmong(List<Token> tokens) throws SQLException {
        ShardMap map = session.map();
        return tokens.stream()
                .filter(Token::isName)
                .flatMap(token -> map.named(token.value()).stream())
                .filter(relation -> relation.placement() == Placement.SHARDED)
                .findFirst();
    }
}
