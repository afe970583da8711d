package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.rows.XmlText;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.ServerColumn;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Query;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Adds the {@link XmlText} to a statement whose rows are to be passed on. Threads may use it at once. */
public final class XmlQueries {
    static final XmlQueries BUILT_IN = new XmlQueries(Set.of(), Set.of());

    private static final int FIRST_USER_OID = 16_384;

    private final Set<String> holders;

    /** The map does not know the columns of these tables. */
    private final Set<String> temporary;

    private XmlQueries(Set<String> holders, Set<String> temporary) {
        this.holders = holders;
        this.temporary = temporary;
    }

    public static XmlQueries of(StatementContext context) throws SQLException {
        return new XmlQueries(context.map().xmlHolders(), context.scope().temporary());
    }

    /** The statement as this server must run it. The server is asked about it only if it names something with xml. */
    public Request forServer(Connection server, Request request) throws SQLException {
        Source source = request.source();
        if (!request.options().passedOn()
                || !(source.kind() == Source.Kind.QUERY || source.kind().isWrite())
                || (source.tokens().stream().noneMatch(this::mayGiveXml)
                        && request.parameters().stream().noneMatch(XmlQueries::isXml))) {
            return request;
        }
        return withXmlText(server, request);
    }

    /** The same for a query or write that may give xml whatever it names. */
    public static Request withXmlText(Connection server, Request request) throws SQLException {
        List<ServerColumn> columns = describe(server, request);
        List<String> names = new ArrayList<>();
        List<String> items = new ArrayList<>();
        List<String> companions = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            names.add("c" + i);
            items.add("c" + i + " AS " + Quote.name(columns.get(i).label()));
            if (holdsXml(server, columns.get(i))) {
                companions.add(XmlText.companion("c" + i, i));
            }
        }
        items.addAll(companions);
        return companions.isEmpty() ? request : request.with(selecting(items, names, request.source()));
    }

    private boolean mayGiveXml(Token token) {
        String name = token.isName() ? token.value() : "";
        return name.contains("xml") || name.equals("xpath") || holders.contains(name) || temporary.contains(name);
    }

    private static boolean isXml(Parameter parameter) {
        return parameter.type().equals("xml")
                || (parameter.type() instanceof List<?> given && given.contains(Types.SQLXML));
    }

    private static List<ServerColumn> describe(Connection server, Request request) throws SQLException {
        Request prepared = request.with(Source.canonical(request.source().canonical()));
        return ServerColumn.describing(server, () -> {
            try (PreparedStatement described = Statements.toDescribe(server, prepared)) {
                return ServerColumn.of(described.getMetaData());
            }
        });
    }

    private static boolean holdsXml(Connection server, ServerColumn column) throws SQLException {
        long type = Integer.toUnsignedLong(column.typeOid());
        return type < FIRST_USER_OID
                ? XmlText.isXml(column)
                : Rows.test(server, "SELECT shardfold.holds_xml(CAST(? AS oid))", type);
    }

    /** The statement becomes the last of its own WITH entries, since one that writes must stay at the top. */
    private static Source selecting(List<String> items, List<String> names, Source source) throws SQLException {
        String sql = source.canonical();
        Query.With with = source.cursor().at("with") ? source.tree().with() : null;
        int start = with == null ? 0 : with.span().end();
        return source.withText("%s shardfold_xml (%s) AS (%s\n) SELECT %s FROM shardfold_xml"
                .formatted(
                        with == null ? "WITH" : sql.substring(0, start) + ",",
                        String.join(", ", names),
                        sql.substring(start),
                        String.join(", ", items)));
    }
}
