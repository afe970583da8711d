package io.shardfold.internal.write.joinview;

import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.write.joinview.Member.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What constraints show about how the members of a join relate.
 *
 * <p>One member <em>determines</em> another if each of its rows joins at most one row of the other. In
 * {@code teams JOIN players USING (team_id)}, where {@code team_id} is unique in {@code teams}, players determine teams
 * and not the reverse: teams are the <em>one side</em>, whose rows several view rows share. Where two determine each
 * other, they are one-to-one. Without unique keys, nothing determines anything.
 */
final class JoinShape {
    /** For each column, those that the view's conditions make equal to it. */
    private final Map<Field, Set<Field>> classes = new HashMap<>();

    /** The columns that they make equal to a constant. */
    private final Set<Field> pinned = new HashSet<>();

    private final Map<Member, Set<Member>> determined = new HashMap<>();
    private List<Member> members = List.of();
    private List<Member> sharded = List.of();

    /** A side that is no plain column is null, and tells nothing. */
    void equate(@Nullable Field left, @Nullable Field right) {
        if (left != null && right != null) {
            Set<Field> merged = new LinkedHashSet<>(equalTo(left));
            merged.addAll(equalTo(right));
            merged.forEach(field -> classes.put(field, merged));
        }
    }

    void pin(@Nullable Field field) {
        if (field != null) {
            pinned.add(field);
        }
    }

    /** Draws the conclusions, once all equalities have been noted. */
    JoinShape complete(List<Member> all) {
        members = List.copyOf(all);
        sharded = members.stream().filter(Member::isSharded).toList();
        for (Member child : sharded) {
            for (Member parent : sharded) {
                if (child.relation().foreignKeys().stream()
                        .anyMatch(key -> key.widened() && joins(key, child, parent))) {
                    equate(child.shardKey(), parent.shardKey());
                }
            }
        }
        members.forEach(member -> determined.put(member, closure(member)));
        return this;
    }

    /** Whether all the rows behind each view row are on one node. */
    boolean isColocated() {
        return !sharded.isEmpty()
                && sharded.stream()
                                .map(member -> Objects.requireNonNull(
                                                member.relation().key())
                                        .kind())
                                .distinct()
                                .count()
                        == 1
                && equalTo(sharded.get(0).shardKey())
                        .containsAll(sharded.stream().map(Member::shardKey).toList());
    }

    /** The field and all that equal it in each view row. */
    Set<Field> equalTo(Field field) {
        return classes.getOrDefault(field, Set.of(field));
    }

    /** Whether each of its rows is behind at most one view row. */
    boolean identifiesViewRow(Member member) {
        return members.stream().allMatch(other -> determines(member, other));
    }

    boolean isOneSide(Member member) {
        return sharded.stream().anyMatch(other -> isOneSideOf(other, member));
    }

    boolean areOneToOne(Member a, Member b) {
        return determines(a, b) && determines(b, a);
    }

    /** The sharded members that are the many side, or all where constraints show none. */
    List<Member> manySide() {
        return sharded.stream().filter(member -> !isOneSide(member)).toList();
    }

    /** The sharded members, each after those that it refers to. */
    List<Member> parentsFirst() {
        List<Member> order = new ArrayList<>();
        Set<Member> seen = new HashSet<>();
        sharded.forEach(member -> addAfterParents(member, seen, order));
        return order;
    }

    private void addAfterParents(Member member, Set<Member> seen, List<Member> order) {
        if (seen.add(member)) {
            sharded.stream()
                    .filter(parent -> isOneSideOf(member, parent)
                            || member.relation().foreignKeys().stream().anyMatch(key -> joins(key, member, parent)))
                    .forEach(parent -> addAfterParents(parent, seen, order));
            order.add(member);
        }
    }

    private boolean isOneSideOf(Member many, Member one) {
        return determines(many, one) && !determines(one, many);
    }

    private boolean determines(Member member, Member other) {
        return determined.getOrDefault(member, Set.of()).contains(other);
    }

    private boolean joins(ForeignKey key, Member child, Member parent) {
        return key.parent() == parent.relation().oid()
                && IntStream.range(0, key.columns().size())
                        .allMatch(i -> equalTo(child.field(key.columns().get(i)))
                                .contains(parent.field(key.parentColumns().get(i))));
    }

    private Set<Member> closure(Member start) {
        Set<Member> known = new HashSet<>(Set.of(start));
        for (boolean grew = true; grew; ) {
            grew = known.addAll(members.stream()
                    .filter(member -> hasKeyFixedBy(known, member))
                    .toList());
        }
        return known;
    }

    private boolean hasKeyFixedBy(Set<Member> known, Member member) {
        return member.relation().uniqueKeys().stream()
                .filter(key -> key.trusted() && !key.columns().isEmpty())
                .anyMatch(key -> key.columns().stream().allMatch(name -> isFixedBy(known, member.field(name))));
    }

    /** Whether the rows of some members leave only one value for a field. */
    private boolean isFixedBy(Set<Member> known, Field field) {
        return equalTo(field).stream().anyMatch(equal -> pinned.contains(equal) || known.contains(equal.member()));
    }
}
