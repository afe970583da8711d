package io.shardfold.internal.sql;

import io.shardfold.internal.sql.Source.Kind;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;

/** Tells what a statement is without parsing it. */
final class StatementKinds {
    private StatementKinds() {}

    static Kind of(TokenCursor in) {
        if (in.atEnd()) {
            return Kind.EMPTY;
        }
        while (in.at("(") || in.at("with")) {
            if (in.next().is("with")) {
                skipWithEntries(in);
            }
        }
        Token first = in.next();
        if (first.kind() != Token.Kind.WORD) {
            return Kind.UTILITY;
        }
        return switch (first.value()) {
            case "select" -> hasInto(in) ? Kind.UTILITY : Kind.QUERY;
            case "values", "table" -> Kind.QUERY;
            case "insert" -> Kind.INSERT;
            case "update" -> Kind.UPDATE;
            case "delete" -> Kind.DELETE;
            case "merge" -> Kind.MERGE;
            case "explain" -> Kind.EXPLAIN;
            case "copy" -> Kind.COPY;
            case "call" -> Kind.CALL;
            case "begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release" -> Kind.SESSION;
            case "set", "reset", "discard" -> Kind.SESSION;
            case "prepare" ->
                in.at("transaction") && in.peek(1).kind() == Token.Kind.STRING ? Kind.SESSION : Kind.UTILITY;
            default -> Kind.UTILITY;
        };
    }

    /** An entry can be called "update", so looking for the first such word would not do. */
    private static void skipWithEntries(TokenCursor in) {
        do {
            in.skipTo("as");
            in.skipTo("(");
            in.skip();
            skipClause(in, "search", "set");
            skipClause(in, "cycle", "using");
        } while (in.accept(","));
    }

    /** Passes a clause that ends with one name after its last keyword. */
    private static void skipClause(TokenCursor in, String first, String last) {
        if (in.accept(first) && in.skipTo(last)) {
            in.moveTo(in.position() + 2);
        }
    }

    private static boolean hasInto(TokenCursor in) {
        while (!in.atEnd()) {
            Token token = in.next();
            if (token.is("into") && !in.peek(-2).is("as") && !in.peek(-2).is(".")) {
                return true;
            }
        }
        return false;
    }
}
