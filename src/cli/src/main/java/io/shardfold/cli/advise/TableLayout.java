package io.shardfold.cli.advise;

import io.shardfold.cli.advise.Schema.Column;
import io.shardfold.cli.advise.Schema.ForeignKey;
import io.shardfold.cli.advise.Schema.Table;
import io.shardfold.internal.metadata.Quote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Decides where each table goes. Tables with the key are sharded, and so are those that foreign keys tie to it. What
 * they refer to is copied to every node. The rest stays on home.
 */
final class TableLayout {
    /** Something that stands in the way, and the statements that clear it, if any are needed. */
    record Obstacle(String problem, List<String> remedy) {}

    private final Schema schema;
    private final Map<String, Column> keys = new LinkedHashMap<>();
    private final Set<String> unshardable = new HashSet<>();
    private final Set<String> references = new LinkedHashSet<>();
    private final List<Obstacle> obstacles = new ArrayList<>();

    TableLayout(Schema schema, List<String> keyNames) {
        this.schema = schema;
        for (Table table : schema.tables().values()) {
            keyNames.stream()
                    .flatMap(name -> table.column(name).or(() -> table.column(name.toLowerCase(Locale.ROOT))).stream())
                    .findFirst()
                    .ifPresent(key -> shard(table.name(), key));
        }
        untilStable(key -> followToChild(key) || followToParent(key));
        untilStable(key -> followToChild(key) || addKeyToChild(key));
        schema.foreignKeys().forEach(this::keepOrDrop);
        untilStable(this::copyParent);
    }

    /** The sharded tables, each with its key. A key may be one that the script first adds. */
    Map<String, Column> keys() {
        Map<String, Column> ordered = new LinkedHashMap<>();
        schema.parentsFirst(keys.keySet()).forEach(table -> ordered.put(table, keyOf(table)));
        return ordered;
    }

    List<String> references() {
        return schema.parentsFirst(references);
    }

    List<String> local() {
        return schema.tables().keySet().stream()
                .filter(table -> !keys.containsKey(table) && !references.contains(table))
                .toList();
    }

    List<Obstacle> obstacles() {
        return obstacles;
    }

    /** The unique indexes that no node can check alone. */
    List<Schema.Index> claims() {
        return keys().entrySet().stream()
                .flatMap(table -> schema.indexesOf(table.getKey()).filter(index -> !index.columns()
                        .contains(table.getValue().name())))
                .toList();
    }

    private void untilStable(Predicate<ForeignKey> step) {
        boolean changed = true;
        while (changed) {
            changed = false;
            for (ForeignKey key : schema.foreignKeys()) {
                changed |= step.test(key);
            }
        }
    }

    private boolean shard(String table, Column key) {
        Optional<String> reason = whyNotShard(table, key);
        if (reason.isPresent()) {
            unshardable.add(table);
            obstacles.add(new Obstacle(table + " cannot be sharded: " + reason.get() + ".", List.of()));
        } else {
            keys.put(table, key);
        }
        return reason.isEmpty();
    }

    private Optional<String> whyNotShard(String table, Column key) {
        if (key.keyKind() == null) {
            return Optional.of("%s is %s, and a key must be a plain integer, text or uuid column"
                    .formatted(key.name(), key.type()));
        }
        if (schema.table(table).inherits()) {
            return Optional.of("it uses table inheritance");
        }
        return schema.indexesOf(table)
                .filter(index -> index.exclusion() && !index.columns().contains(key.name()))
                .findFirst()
                .map(index -> "the exclusion constraint %s does not include %s".formatted(index.name(), key.name()));
    }

    /** l_orderkey refers to o_orderkey, so it is the same key. */
    private boolean followToChild(ForeignKey key) {
        return isUndecided(key.child())
                && keys.containsKey(key.parent())
                && key.childColumnFor(keyOf(key.parent()).name())
                        .map(column -> shard(key.child(), schema.column(key.child(), column)))
                        .orElse(false);
    }

    /** tenant_id refers to tenants.id. If a row also refers to some other tenant, tenants is better copied. */
    private boolean followToParent(ForeignKey key) {
        if (!isUndecided(key.parent()) || !keys.containsKey(key.child())) {
            return false;
        }
        Optional<String> column = key.parentColumnFor(keyOf(key.child()).name());
        boolean alwaysByKey = schema.foreignKeys().stream()
                .filter(other -> other.parent().equals(key.parent()))
                .allMatch(other -> keys.containsKey(other.child())
                        ? other.parentColumnFor(keyOf(other.child()).name()).equals(column)
                        : !other.child().equals(other.parent())
                                && column.flatMap(other::childColumnFor).isPresent());
        return column.isPresent() && alwaysByKey && shard(key.parent(), schema.column(key.parent(), column.get()));
    }

    private boolean addKeyToChild(ForeignKey key) {
        if (!isUndecided(key.child()) || !keys.containsKey(key.parent())) {
            return false;
        }
        Column wanted = keyOf(key.parent());
        boolean everyRowHasAParent = key.childColumns().stream()
                .allMatch(name -> schema.column(key.child(), name).required());
        if (!everyRowHasAParent
                || !wanted.required()
                || schema.table(key.child()).column(wanted.name()).isPresent()
                || !shard(key.child(), wanted)) {
            return false;
        }
        String column = Quote.name(wanted.name());
        String joined = IntStream.range(0, key.childColumns().size())
                .mapToObj(i -> "parent.%s = child.%s"
                        .formatted(
                                Quote.name(key.parentColumns().get(i)),
                                Quote.name(key.childColumns().get(i))))
                .collect(Collectors.joining(" AND "));
        obstacles.add(new Obstacle(
                "%s belongs to %s but has no %s. Once it is added, your application must set it in every INSERT."
                        .formatted(key.child(), key.parent(), wanted.name()),
                List.of(
                        "ALTER TABLE %s ADD COLUMN %s %s;".formatted(key.child(), column, wanted.type()),
                        "UPDATE %s AS child SET %s = parent.%2$s FROM %s AS parent WHERE %s;"
                                .formatted(key.child(), column, key.parent(), joined),
                        "ALTER TABLE %s ALTER COLUMN %s SET NOT NULL;".formatted(key.child(), column))));
        return true;
    }

    private void keepOrDrop(ForeignKey key) {
        if (keys.containsKey(key.parent()) && !staysOnOneNode(key)) {
            obstacles.add(new Obstacle(
                    "The foreign key %s from %s to %s would cross nodes. To keep it, give both tables a NOT NULL column %s."
                            .formatted(
                                    key.name(),
                                    key.child(),
                                    key.parent(),
                                    keyOf(key.parent()).name()),
                    List.of("ALTER TABLE %s DROP CONSTRAINT %s;".formatted(key.child(), key.name()))));
        }
    }

    /** Either it pairs the two shard keys, or the driver can widen it so that it does. */
    private boolean staysOnOneNode(ForeignKey key) {
        Column childKey = keys.get(key.child());
        Column parentKey = keyOf(key.parent());
        if (childKey == null || childKey.keyKind() != parentKey.keyKind()) {
            return false;
        }
        return key.childColumnFor(parentKey.name())
                .map(childKey.name()::equals)
                .orElse(childKey.name().equals(parentKey.name()) && childKey.required() && parentKey.required());
    }

    private boolean copyParent(ForeignKey key) {
        boolean childIsOnNodes = keys.containsKey(key.child()) || references.contains(key.child());
        return childIsOnNodes && !keys.containsKey(key.parent()) && references.add(key.parent());
    }

    private boolean isUndecided(String table) {
        return !keys.containsKey(table) && !unshardable.contains(table);
    }

    private Column keyOf(String table) {
        return Objects.requireNonNull(keys.get(table), table);
    }
}
