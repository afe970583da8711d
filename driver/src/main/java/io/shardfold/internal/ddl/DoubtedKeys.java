package io.shardfold.internal.ddl;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Keeps the planner from trusting a foreign key whose triggers have been off, until a search has found no row without its
 * parent. PostgreSQL itself goes on calling such a key valid. {@link UncheckedWrites} adds to these keys.
 */
final class DoubtedKeys {
    /** The doubted pairs whose triggers are on, and all of whose rows this statement is sure to see. */
    private static final String TO_SEARCH = """
            SELECT relation::int8, parent::int8 FROM (TABLE shardfold.doubted_key EXCEPT TABLE shardfold.suspended_keys) pair
            WHERE current_setting('transaction_isolation') = 'read committed' AND 2 = (
                SELECT count(*) FROM unnest(ARRAY[relation, parent]) side JOIN pg_class ON oid = side
                WHERE pg_has_role(relowner, 'USAGE') AND NOT row_security_active(oid))""";

    private static final String NOTE = "SELECT shardfold.doubt_suspended_keys()";

    /** The tables of a key. A partition goes by the top of its tree. */
    record Pair(long child, long parent) {}

    private DoubtedKeys() {}

    /** Notes the keys whose triggers are off before or after the work. */
    static Result around(Connection home, SqlWork<Result> work) throws SQLException {
        Rows.run(home, NOTE);
        Result result = work.run();
        Rows.run(home, NOTE);
        return result;
    }

    static boolean maySwitchTriggers(Source statement) {
        return statement.cursor().at("alter", "table") && statement.cursor().skipTo("enable", "disable");
    }

    /** Searches the tables of an ALTER TABLE that has enabled triggers or validated a constraint. */
    static void reconsider(UtilityCommand command) throws SQLException {
        if (!command.cursor().at("alter", "table") || !command.cursor().skipTo("enable", "validate")) {
            return;
        }
        ShardMap map = command.context().map();
        Set<Long> named = UtilityCommand.namedAmong(map, command.source().tokens())
                .map(Relation::root)
                .collect(Collectors.toSet());
        for (Pair pair : SchemaSql.catalog(command.home(), TO_SEARCH, Pair.class)) {
            if ((named.contains(pair.child) || named.contains(pair.parent)) && !hasOrphan(command, map, pair)) {
                Rows.run(command.home(), "SELECT shardfold.trust_keys(?::oid, ?::oid)", pair.child, pair.parent);
                command.context().maintenance().schemaChanged();
            }
        }
    }

    private static boolean hasOrphan(UtilityCommand command, ShardMap map, Pair pair) throws SQLException {
        for (Relation child : map.relations()) {
            for (ForeignKey key : child.root() == pair.child ? child.foreignKeys() : List.<ForeignKey>of()) {
                Relation parent = map.relation(key.parent()).orElseThrow();
                if (parent.root() == pair.parent
                        && key.definition().validated()
                        && !key.definition().inherited()) {
                    Request search =
                            new Request(Source.canonical(orphan(child, key, parent)), List.of(), ResultOptions.DEFAULT);
                    try (Result found = command.dispatch().run(search)) {
                        if (found.drain() > 0) {
                            return true;
                        }
                    }
                }
            }
        }
        return false;
    }

    /** A widened key also promises that both rows have one shard key. */
    private static String orphan(Relation child, ForeignKey key, Relation parent) {
        StringJoiner match = new StringJoiner(" AND ");
        BiConsumer<String, String> equate =
                (from, to) -> match.add("c.%s = p.%s".formatted(Quote.name(from), Quote.name(to)));
        for (int i = 0; i < key.columns().size(); i++) {
            equate.accept(key.columns().get(i), key.parentColumns().get(i));
        }
        if (key.widened()) {
            equate.accept(
                    Objects.requireNonNull(child.key()).column(),
                    Objects.requireNonNull(parent.key()).column());
        }
        return "SELECT 1 FROM %s c WHERE pg_catalog.num_nulls(%s) = 0 AND NOT EXISTS (SELECT FROM %s p WHERE %s) LIMIT 1"
                .formatted(child.sqlName(), Quote.names(key.columns()), parent.sqlName(), match);
    }
}
