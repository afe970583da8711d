package io.shardfold.internal.write.common;

import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.SqlText;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the node that owns a row from the value that is assigned to its shard key. */
public final class KeyRouter {
    private static final Pattern SCALE = Pattern.compile("numeric\\(\\d+,(-?\\d+)\\)|timestamp\\((\\d)\\) .*");

    private final Column column;
    private final KeyKind kind;

    /** {@code varchar(3)} stores {@code 'abc  '} as {@code 'abc'}, and so may a domain. */
    private final boolean mayTrim;

    /** The digits after the point that a column which rounds is sure to keep. Of a domain we know none. */
    private final int keptDigits;

    KeyRouter(Column column, KeyKind kind) {
        this.column = column;
        this.kind = kind;
        this.mayTrim = kind == KeyKind.TEXT && !column.type().equals(column.plainType());
        Matcher scale = SCALE.matcher(column.type());
        this.keptDigits = scale.matches()
                ? Integer.parseInt(Objects.requireNonNullElse(scale.group(1), scale.group(2)))
                : Integer.MIN_VALUE;
    }

    /** For a sharded table. */
    public static KeyRouter of(Relation table) {
        Relation.Key key = Objects.requireNonNull(table.key(), "not a sharded table");
        return new KeyRouter(table.columns().get(key.position()), key.kind());
    }

    public Column column() {
        return column;
    }

    public boolean isKey(Column other) {
        return other.name().equals(column.name());
    }

    public KeyKind kind() {
        return kind;
    }

    /** The bucket of the key that assigning this value stores, or {@link KeyKind#UNKNOWN}. */
    public int bucket(@Nullable Object value) {
        boolean trimmed = mayTrim && value instanceof String text && text.endsWith(" ");
        boolean rounded =
                value != null && column.rounds() && kind.fractionDigits(value).orElse(0) > keptDigits;
        return trimmed || rounded ? KeyKind.UNKNOWN : kind.bucket(value);
    }

    /** For a statement that adds one row, with this key. */
    public SoleBucket ofNewRow(ConstantValue key) {
        return new SoleBucket(key.source(), this::bucket, true);
    }

    /** Null if only PostgreSQL can say what assigning this value stores. */
    public @Nullable Node owner(ShardMap map, @Nullable Object value) {
        int bucket = bucket(value);
        return bucket == KeyKind.UNKNOWN ? null : map.owner(bucket);
    }

    /** The owner of each key. Home is asked, once, about those that only PostgreSQL can read, such as {@code ' 7'}. */
    public List<Node> owners(StatementContext context, List<@Nullable String> keys) throws SQLException {
        return ownersBy(context, keys, bucketSql(TextRows.read("key", column)));
    }

    /** The same, but a text that is no value of the key's type goes where NULL goes, for that node to reject. */
    public List<Node> ownersOfAnyText(StatementContext context, List<@Nullable String> keys) throws SQLException {
        keys.replaceAll(text -> KeyKind.TEXT.bucket(text) == KeyKind.UNKNOWN ? null : text);
        String read = "shardfold.read_or_null(key, CAST(NULL AS %s))".formatted(column.plainType());
        return ownersBy(context, keys, mayTrim || column.rounds() ? bucketSql(read) : kind.bucketSql(read));
    }

    private List<Node> ownersBy(StatementContext context, List<@Nullable String> keys, String bucketSql)
            throws SQLException {
        int[] buckets = keys.stream().mapToInt(this::bucket).toArray();
        int[] unknown = IntStream.range(0, buckets.length)
                .filter(i -> buckets[i] == KeyKind.UNKNOWN)
                .toArray();
        if (unknown.length > 0) {
            List<@Nullable String> asked =
                    Arrays.stream(unknown).<@Nullable String>mapToObj(keys::get).toList();
            List<String> answers = askHome(context, bucketSql, asked);
            for (int i = 0; i < unknown.length; i++) {
                buckets[unknown[i]] = Integer.parseInt(answers.get(i));
            }
        }
        return Arrays.stream(buckets).mapToObj(context.map()::owner).toList();
    }

    /** The owner of each row, whose key is at this position. */
    public List<Node> owners(StatementContext context, List<@Nullable String[]> rows, int position)
            throws SQLException {
        return owners(context, TextRows.values(rows, position));
    }

    /** The rows of each node, in their order. Nodes come by id. {@code told} gets the owners of each batch of rows. */
    public Map<Node, HeldRows> byNode(StatementContext context, HeldRows rows, int position, Consumer<List<Node>> told)
            throws SQLException {
        Map<Node, HeldRows> shares = new TreeMap<>(Comparator.comparingInt(Node::id));
        rows.forEachBatch(batch -> {
            List<Node> owners = owners(context, batch, position);
            for (int i = 0; i < batch.size(); i++) {
                shares.computeIfAbsent(owners.get(i), node -> rows.derived()).add(batch.get(i));
            }
            told.accept(owners);
        });
        return shares;
    }

    public Map<Node, HeldRows> byNode(StatementContext context, HeldRows rows, int position) throws SQLException {
        return byNode(context, rows, position, owners -> {});
    }

    /** Has home turn keys of another type, such as a numeric sum, into what the column will hold. */
    public void cast(StatementContext context, List<@Nullable String[]> rows, int position, String type)
            throws SQLException {
        String value = TextRows.cast(SqlText.read("key", type), column);
        Iterator<String> cast =
                askHome(context, value, TextRows.values(rows, position)).iterator();
        rows.forEach(row -> row[position] = cast.next());
    }

    private static List<String> askHome(StatementContext context, String value, List<@Nullable String> keys)
            throws SQLException {
        String sql = "SELECT %s::text FROM unnest(?::text[]) WITH ORDINALITY u (key, n) ORDER BY n".formatted(value);
        return context.standIn().ask(server -> Rows.texts(server, sql, (Object) keys.toArray(String[]::new)));
    }

    /** SQL for the bucket of a value. The cast can cut short only a value that the node is going to reject. */
    public String bucketSql(String value) {
        return kind.bucketSql("CAST(%s AS %s)".formatted(value, column.type()));
    }
}
