package io.shardfold.internal.planner.bind;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The label under which SQL reads a <em>share</em>: a stage that is divided among the nodes by one column. To the planner
 * that is a sharded table like any other, so all that it knows about shard keys applies.
 *
 * @param key the position of that column among those that are read, from 0
 * @param byKind whether rows go where a shard key of the column's kind would. Otherwise the hash is that of the column's
 *     type and collation, which keeps equal values together but matches no other table's
 */
public record ShareLabel(int key, boolean byKind) {
    private static final String PREFIX = "shardfold_share_";
    private static final Pattern FORM = Pattern.compile(PREFIX + "(key|hash)_(\\d{1,4})");

    public static @Nullable ShareLabel of(String label) {
        Matcher parts = label.startsWith(PREFIX) ? FORM.matcher(label) : null;
        return parts != null && parts.matches()
                ? new ShareLabel(
                        Integer.parseInt(parts.group(2)), parts.group(1).equals("key"))
                : null;
    }

    public String sql() {
        return PREFIX + (byKind ? "key_" : "hash_") + key;
    }
}
