package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.CallParser.Arguments;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The arguments of the functions that the SQL standard writes with keywords, such as {@code SUBSTRING(a FROM b)} and
 * those of XML and JSON. Only their expressions matter to us. After a whole expression a word cannot be a column, so
 * one loop serves them all, and the server checks which words go with which function.
 */
final class KeywordArguments extends PartParser {
    static final Set<String> FUNCTIONS = Keywords.words("""
            extract normalize overlay position substring trim
            xmlelement xmlattributes xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable
            json json_array json_arrayagg json_exists json_object json_objectagg json_query json_serialize json_table
            json_value""");

    private static final Set<String> BEFORE_EXPRESSION =
            Keywords.words(", : from for in placing similar escape value passing default path");

    private static final Set<String> OPTIONS = Keywords.words("""
            absent array conditional empty encoding error exists false format indent json keep keys no not null object
            omit on preserve quotes ref scalar string strip true unconditional unique unknown utf8 utf16 utf32
            whitespace with without wrapper""");

    private final List<Expr> values = new ArrayList<>();
    private List<Query.SortKey> orderBy = List.of();
    private String function;

    KeywordArguments(Parser parser, String function) {
        super(parser);
        this.function = function;
    }

    Arguments read() throws SQLException {
        opening();
        while (!in.at(")")) {
            piece();
        }
        return new Arguments(List.of(function), List.copyOf(values), false, orderBy);
    }

    private void opening() throws SQLException {
        switch (function) {
            case "extract" -> keywordAsString();
            case "position" -> values.add(parser.expressions.tighterThan(Precedence.PATTERN));
            case "xmlelement", "xmlpi" -> {
                in.expect("name");
                in.name();
            }
            case "xmlparse", "xmlserialize" -> {
                in.expectAny("document", "content");
                value();
            }
            case "xmlroot" -> xmlRoot();
            case "normalize" -> {
                value();
                if (in.accept(",")) {
                    keywordAsString();
                }
            }
            case "trim" -> {
                function = in.at("leading") ? "ltrim" : in.at("trailing") ? "rtrim" : "btrim";
                in.acceptAny("leading", "trailing", "both");
                in.accept("from");
                value();
            }
            default -> {
                if (!in.at(")") && !in.at("returning")) {
                    value();
                }
            }
        }
    }

    private void piece() throws SQLException {
        if (in.atAny(BEFORE_EXPRESSION)) {
            in.next();
            skipPassingMechanism();
            value();
        } else if (in.accept("returning") || (function.equals("xmlserialize") && in.accept("as"))) {
            TypeNames.read(in);
        } else if (in.accept("as")) {
            in.name();
        } else if (in.at("order", "by")) {
            orderBy = parser.clauses.orderBy();
        } else if (in.accept("columns")) {
            columns();
        } else if (!skipPassingMechanism()) {
            option();
        }
    }

    private boolean skipPassingMechanism() {
        return in.accept("by", "ref") || in.accept("by", "value");
    }

    private void option() throws SQLException {
        if (!in.atAny(OPTIONS)) {
            throw in.syntaxError();
        }
        in.next();
    }

    /** The columns of JSON_TABLE are in parentheses, and those of XMLTABLE are not. */
    private void columns() throws SQLException {
        parser.enter();
        boolean parenthesized = in.accept("(");
        do {
            column();
            while (!in.at(",") && !in.at(")")) {
                piece();
            }
        } while (in.accept(","));
        if (parser.leave(parenthesized)) {
            in.expect(")");
        }
    }

    private void column() throws SQLException {
        if (in.at("nested") && (in.peek(1).is("path") || in.peek(1).kind() == Token.Kind.STRING)) {
            in.next();
            in.accept("path");
            value();
            return;
        }
        in.name();
        if (!in.accept("for", "ordinality")) {
            TypeNames.read(in);
        }
    }

    private void xmlRoot() throws SQLException {
        value();
        in.expect(",", "version");
        if (!in.accept("no", "value")) {
            value();
        }
        if (in.accept(",", "standalone") && !in.accept("no", "value")) {
            in.expectAny("yes", "no");
        }
    }

    private void value() throws SQLException {
        if (function.equals("xmlnamespaces")) {
            in.accept("default");
        }
        values.add(parser.calls.argument());
    }

    /** PostgreSQL, too, passes the YEAR of {@code EXTRACT(YEAR FROM d)} as a string. */
    private void keywordAsString() throws SQLException {
        Token word = in.peek().isName() ? in.next() : in.expect(Token.Kind.STRING);
        values.add(new Expr.Literal(word.span(), Expr.Literal.Kind.STRING, word.value()));
    }
}
