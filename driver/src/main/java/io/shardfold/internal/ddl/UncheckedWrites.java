package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.ddl.DoubtedKeys.Pair;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Under {@code session_replication_role = replica} nothing checks a foreign key. So before such a session writes, the keys
 * that it could break become {@link DoubtedKeys}.
 */
public final class UncheckedWrites {
    /** Those of the keys that are checked and trusted. */
    private record Trusted(List<Pair> pairs) {
        static Trusted in(ShardMap map) {
            List<Pair> pairs = new ArrayList<>();
            for (Relation child : map.relations()) {
                for (ForeignKey key : child.foreignKeys()) {
                    if (key.trusted() && key.enforcement() != ForeignKey.Enforcement.NONE) {
                        pairs.add(new Pair(
                                child.root(),
                                map.relation(key.parent()).orElseThrow().root()));
                    }
                }
            }
            return new Trusted(pairs);
        }
    }

    private UncheckedWrites() {}

    /** To be called before a statement is planned. */
    public static void doubtKeysAtRisk(StatementContext context, Source statement) throws SQLException {
        ShardMap map = context.map();
        List<Pair> trusted = map.derived(Trusted.class, Trusted::in).pairs;
        if (trusted.isEmpty() || map.nodes().isEmpty() || !mayChangeRows(statement)) {
            return;
        }
        List<Pair> atRisk = setsRoleInCode(map, statement) ? trusted : writtenAsReplica(context, statement, trusted);
        if (!atRisk.isEmpty()) {
            doubt(context, atRisk);
        }
    }

    /** Other commands name tables and functions without running them, and TRUNCATE always minds the keys. */
    private static boolean mayChangeRows(Source statement) {
        if (statement.kind() != Source.Kind.UTILITY) {
            return true;
        }
        TokenCursor words = statement.cursor();
        return words.at("do")
                || words.at("execute")
                || (words.at("create") && words.skipTo("table") && words.skipTo("as"));
    }

    private static boolean setsRoleInCode(ShardMap map, Source statement) {
        return callsRoleSetter(map, statement.uses())
                || statement.blockCode().stream()
                        .map(Uses::of)
                        .anyMatch(block -> block.setsReplicationRole() || callsRoleSetter(map, block));
    }

    private static boolean callsRoleSetter(ShardMap map, Uses uses) {
        return map.code().firstWith(Reach.Trait.SETS_REPLICATION_ROLE, uses).isPresent();
    }

    /** The setting is asked for last, since that can cost a round trip. */
    private static List<Pair> writtenAsReplica(StatementContext context, Source statement, List<Pair> keys)
            throws SQLException {
        ShardMap map = context.map();
        boolean runsCode = runsCodeThatWrites(map, statement);
        if (!(runsCode || hasEffects(statement)) || !context.actsAsReplica()) {
            return List.of();
        }
        List<Relation> targets = statement.uses().relations().stream()
                .filter(name -> name.access() == Uses.Access.WRITE)
                .flatMap(name -> map.named(name.name()).stream())
                .toList();
        if (runsCode || targets.stream().anyMatch(target -> passesWritesOn(map, target))) {
            return keys;
        }
        return keys.stream()
                .filter(pair -> targets.stream()
                        .anyMatch(table -> table.root() == pair.child() || table.root() == pair.parent()))
                .toList();
    }

    private static boolean hasEffects(Source statement) {
        if (statement.kind() == Source.Kind.COPY) {
            TokenCursor words = statement.cursor();
            if (words.skipTo("from", "to") && words.at("from")) {
                return true;
            }
        }
        return statement.uses().reach().has(Reach.Trait.EFFECTS);
    }

    private static boolean runsCodeThatWrites(ShardMap map, Source statement) {
        if (!statement.blockCode().isEmpty()) {
            return true;
        }
        return !statement.uses().calls().isEmpty()
                && map.calledBy(statement.uses())
                        .anyMatch(routine -> !routine.builtIn()
                                && (routine.reach().has(Reach.Trait.EFFECTS)
                                        || routine.reach().dynamic()));
    }

    /** Ordinary triggers, cascades among them, do not fire in such a session. */
    private static boolean passesWritesOn(ShardMap map, Relation target) {
        return target.view() != null
                || map.triggers().stream()
                        .filter(trigger -> !trigger.state().equals("O"))
                        .flatMap(trigger -> map.relation(trigger.relation()).stream())
                        .anyMatch(table -> table.root() == target.root());
    }

    private static void doubt(StatementContext context, List<Pair> pairs) throws SQLException {
        context.maintenance().givingWay(() -> {
            DefinitionCommands.OpenChange change = DefinitionCommands.begin(context);
            Connection home = context.use(Node.HOME, Access.WRITE);
            for (Pair pair : pairs) {
                Rows.run(home, "SELECT shardfold.doubt_unchecked_keys(?::oid, ?::oid)", pair.child(), pair.parent());
            }
            DefinitionCommands.finish(context, change, Map.of());
            return change;
        });
        if (!context.inTransaction()) {
            context.planAnew();
        }
    }
}
