package io.shardfold.internal.exec;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Askers;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes {@code pg_relation_size} and its like describe whole tables, where home would measure their empty shells. The
 * nodes are measured first, and each call gets their sums, since only home knows what its argument will be.
 */
public final class SizeFunctions {
    private static final String DATABASE = "pg_database_size";

    /**
     * @param start where its name begins
     * @param argument its first argument, if that is a name in a string
     */
    private record Call(
            String function,
            int start,
            int afterParenthesis,
            @Nullable String argument) {}

    private record Size(String measure, long oid, long bytes) {}

    private SizeFunctions() {}

    /** Whether a statement may measure anything, itself or through stored code. */
    public static boolean mayBeIn(ShardMap map, Source source) {
        for (Token token : source.tokens()) {
            if (token.isName()
                    && (Askers.SIZES.contains(token.value()) || map.sizeAskers().includes(token.value()))) {
                return source.runsItsExpressions();
            }
        }
        return !source.blockCode().isEmpty();
    }

    /** The statement with the nodes' sizes in it. */
    public static Source in(Session session, Source source) throws SQLException {
        ShardMap map = session.map();
        if (!mayBeIn(map, source)
                || map.relations().stream().noneMatch(table -> table.placement() == Relation.Placement.SHARDED)) {
            return source;
        }
        refuseStoredCode(map.sizeAskers(), source);
        List<Call> calls = calls(source.tokens());
        if (calls.isEmpty()) {
            return source;
        }
        String sizes = Quote.literal(asJson(measure(session, calls)));
        Splice text = new Splice(source.canonical());
        for (Call call : calls) {
            text.replace(
                    new Span(call.start(), call.afterParenthesis()),
                    "shardfold.%s(%s, ".formatted(call.function(), sizes));
        }
        return source.withText(text.text());
    }

    private static void refuseStoredCode(Askers askers, Source source) throws SQLException {
        boolean block = source.blockCode().stream().anyMatch(askers::wouldInclude);
        Optional<String> code = block ? Optional.of("the DO block") : askers.firstIn(source.canonical());
        if (code.isPresent()) {
            throw Errors.refusal(
                    "%s calls a size function, which in stored code would measure only one server"
                            .formatted(code.get()),
                    "Call pg_relation_size and its like in the statement itself.");
        }
    }

    private static List<Call> calls(List<Token> tokens) {
        List<Call> calls = new ArrayList<>();
        for (int i = 1; i + 3 < tokens.size(); i++) {
            Token name = tokens.get(i);
            boolean qualified = i > 1 && tokens.get(i - 1).is(".");
            if (name.isName()
                    && Askers.SIZES.contains(name.value())
                    && tokens.get(i + 1).is("(")
                    && (!qualified || tokens.get(i - 2).value().equals("pg_catalog"))) {
                Token first = tokens.get(i + 2);
                boolean named = first.kind() == Token.Kind.STRING
                        && !first.value().matches("[\\d-]*")
                        && (tokens.get(i + 3).is(")") || tokens.get(i + 3).is(","));
                calls.add(new Call(
                        name.value(),
                        tokens.get(qualified ? i - 2 : i).start(),
                        tokens.get(i + 1).end(),
                        named ? first.value() : null));
            }
        }
        return calls;
    }

    private static List<Size> measure(Session session, List<Call> calls) throws SQLException {
        List<Call> ofRelations =
                calls.stream().filter(call -> !call.function().equals(DATABASE)).toList();
        boolean database = ofRelations.size() < calls.size();
        Object wanted = ofRelations.stream().map(Call::argument).toArray(String[]::new);
        Connection home = session.use(Node.HOME, Access.READ);
        String shells =
                Rows.one(home, SqlFile.read(SizeFunctions.class, "shells.sql"), row -> row.getString(1), wanted);
        if (shells.equals("[]") && !database) {
            return List.of();
        }
        String sql = SqlFile.read(SizeFunctions.class, "sizes.sql");
        return session
                .onEach(
                        session.map().nodes(),
                        Access.READ,
                        (node, connection) -> Rows.query(
                                connection,
                                sql,
                                row -> new Size(row.getString(1), row.getLong(2), row.getLong(3)),
                                shells,
                                database))
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    private static String asJson(List<Size> sizes) {
        Map<String, Map<Long, Long>> sums = sizes.stream()
                .collect(Collectors.groupingBy(
                        Size::measure, TreeMap::new, Collectors.toMap(Size::oid, Size::bytes, Long::sum)));
        Map<String, String> measures = new TreeMap<>();
        sums.forEach((measure, bytes) -> measures.put(measure, object(bytes)));
        return object(measures);
    }

    private static String object(Map<?, ?> members) {
        return members.entrySet().stream()
                .map(member -> "\"" + member.getKey() + "\":" + member.getValue())
                .collect(Collectors.joining(",", "{", "}"));
    }
}
