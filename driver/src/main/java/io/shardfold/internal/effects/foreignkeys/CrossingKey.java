package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import java.util.List;

/** A foreign key that no server can check alone, with its two tables. */
record CrossingKey(Relation child, ForeignKey key, Relation parent) {
    enum Side {
        CHILD,
        PARENT
    }

    /** What all servers know it by. */
    String label() {
        return Quote.name(key.name()) + " of " + child.sqlName();
    }

    Relation table(Side side) {
        return side == Side.CHILD ? child : parent;
    }

    List<String> columns(Side side) {
        return side == Side.CHILD ? key.columns() : key.parentColumns();
    }

    /** A reference table's end is on home, which has its first copy. */
    boolean isOnNodes(Side side) {
        return table(side).placement() == Relation.Placement.SHARDED;
    }

    ForeignKey.Definition definition() {
        return key.definition();
    }
}
