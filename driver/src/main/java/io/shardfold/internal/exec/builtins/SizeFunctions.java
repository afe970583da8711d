package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.metadata.code.BuiltIns;
import io.shardfold.internal.metadata.code.CodeGraph;
import io.shardfold.internal.metadata.code.Reach.Trait;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.metadata.code.Uses.Call;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import java.sql.Connection;
import java.sql.SQLException;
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

    private record Size(String measure, long oid, long bytes) {}

    private SizeFunctions() {}

    /** Whether a statement may measure anything, itself or through stored code. */
    public static boolean mayBeIn(ShardMap map, Source source) {
        boolean named = !calls(source).isEmpty()
                || map.code().firstWith(Trait.SIZES, source.uses()).isPresent();
        return named
                ? source.runsItsExpressions() || materializes(source)
                : !source.blockCode().isEmpty();
    }

    /** The statement with the nodes' sizes in it. */
    public static Source in(StatementContext context, Source source) throws SQLException {
        ShardMap map = context.map();
        if (!mayBeIn(map, source)
                || map.relations().stream().noneMatch(table -> table.placement() == Relation.Placement.SHARDED)) {
            return source;
        }
        refuseStoredCode(map.code(), source);
        List<Call> calls = calls(source);
        if (calls.isEmpty()) {
            return source;
        }
        if (materializes(source)) {
            throw Errors.refusal(
                    "a size function in a materialized view would measure only one server", "Use CREATE TABLE ... AS.");
        }
        String sizes = Quote.literal(asJson(measure(context, calls)));
        Splice text = new Splice(source.canonical());
        for (Call call : calls) {
            text.replace(call.opening(), "shardfold.%s(%s, ".formatted(call.function(), sizes));
        }
        return source.withText(text.text());
    }

    private static boolean materializes(Source source) {
        return source.cursor().at("create", "materialized");
    }

    private static void refuseStoredCode(CodeGraph graph, Source source) throws SQLException {
        boolean block = source.blockCode().stream()
                .anyMatch(body -> graph.reachOf(Uses.of(body)).has(Trait.SIZES));
        Optional<String> code = block ? Optional.of("the DO block") : graph.firstWith(Trait.SIZES, source.uses());
        if (code.isPresent()) {
            throw Errors.refusal(
                    "%s calls a size function, which in stored code would measure only one server"
                            .formatted(code.get()),
                    "Call pg_relation_size and its like in the statement itself.");
        }
    }

    private static List<Call> calls(Source source) {
        return source.uses().calls().stream()
                .filter(call -> call.schema() == null || call.schema().equals("pg_catalog"))
                .filter(call -> BuiltIns.SIZES.contains(call.function()))
                .toList();
    }

    /** Null unless the call names its relation in a string. A string of digits is an OID. */
    private static @Nullable String relationName(Call call) {
        return call.literal().filter(name -> !name.matches("[\\d-]*")).orElse(null);
    }

    private static List<Size> measure(StatementContext context, List<Call> calls) throws SQLException {
        List<Call> ofRelations =
                calls.stream().filter(call -> !call.function().equals(DATABASE)).toList();
        boolean database = ofRelations.size() < calls.size();
        Object wanted = ofRelations.stream().map(SizeFunctions::relationName).toArray(String[]::new);
        Connection home = context.use(Node.HOME, Access.READ);
        String shells =
                Rows.one(home, SqlFile.read(SizeFunctions.class, "shells.sql"), row -> row.getString(1), wanted);
        if (shells.equals("[]") && !database) {
            return List.of();
        }
        String sql = SqlFile.read(SizeFunctions.class, "sizes.sql");
        return context
                .onEach(
                        context.map().nodes(),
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
