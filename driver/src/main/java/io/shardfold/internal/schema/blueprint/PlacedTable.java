package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.Quote;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A sharded or reference table on home, or a partition of one.
 *
 * @param key the shard key; null for a reference table
 * @param storage its file, which a rewrite replaces; 0 if it is partitioned
 * @param root the OID of the top of its partition tree, or its own
 * @param inherits whether it is foreign, or part of an inheritance tree that is not partitioning
 * @param keylessExclusion the name of an exclusion constraint that could compare rows of different nodes
 * @param hashesEnum whether it is partitioned by the hash of a value that may hold an enum, which goes by each server's OIDs
 */
public record PlacedTable(
        long oid,
        String name,
        String sqlName,
        @Nullable DistributionKey key,
        long storage,
        long root,
        boolean inherits,
        @Nullable String keylessExclusion,
        boolean hashesEnum) {

    /**
     * @param number the column's number, or 0 if the table has no such column
     * @param kind null if the column's type or collation cannot be hashed
     */
    public record DistributionKey(
            String column,
            int number,
            boolean notNull,
            @Nullable String kind) {}

    public boolean isSharded() {
        return key != null;
    }

    /** Why the nodes cannot hold it, if they cannot. */
    public Optional<Refusal> refusal() {
        if (inherits) {
            return Optional.of(new Refusal(
                    this + " cannot be a foreign table or take part in table inheritance",
                    "Use declarative partitioning with ordinary tables, or keep the table local."));
        }
        if (keylessExclusion != null) {
            return Optional.of(
                    new Refusal(
                            "exclusion constraint %s of %s cannot be checked across nodes"
                                    .formatted(keylessExclusion, this),
                            "Add the shard key to it, as in EXCLUDE USING gist (key WITH =, ...); the extension btree_gist allows that."));
        }
        if (hashesEnum) {
            return Optional.of(new Refusal(
                    this
                            + " is partitioned by the hash of an enum, or of a type that may hold one, which differs between servers",
                    "Partition it by list, or by the hash of a built-in type."));
        }
        return Optional.empty();
    }

    /** The statement that guards it on a node, where it has this name. */
    public String guard(String sqlName) {
        return key == null
                ? "CALL shardfold.guard_reference(%s)".formatted(Quote.literal(sqlName))
                : "CALL shardfold.guard_shard(%s, %s)".formatted(Quote.literal(sqlName), Quote.literal(key.column()));
    }

    @Override
    public String toString() {
        return (isSharded() ? "sharded" : "reference") + " table " + sqlName;
    }
}
