package io.shardfold.internal.copy;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.copy.format.BinaryFormat;
import io.shardfold.internal.copy.format.ByteReader;
import io.shardfold.internal.copy.format.CopyErrors;
import io.shardfold.internal.copy.format.CopyFormat;
import io.shardfold.internal.copy.format.CopyFormat.InputRow;
import io.shardfold.internal.copy.format.CopyStatement;
import io.shardfold.internal.copy.format.LineFormat;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.common.KeyRouter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * COPY into a sharded table. Each node runs the application's own statement over the rows that belong to it, byte for
 * byte as they came. Defaults that a node must not choose for itself are drawn on home, and put in front of each row.
 */
final class RoutedLoad {
    private static final int ROWS_AT_A_TIME = 4096;
    private static final int BYTES_AT_A_TIME = 1 << 18;
    private static final byte[] NO_FIELDS = {};

    private final StatementContext context;
    private final ShardMap map;
    private final CopyStatement statement;
    private final Relation table;
    private final Relation.Key key;
    private final KeyRouter router;
    private final List<String> given;
    private final List<Column> drawn;
    private final List<String> drawnNames;

    /** By the node's id. */
    private final Map<Integer, NodeCopy> copies = new ConcurrentHashMap<>();

    RoutedLoad(StatementContext context, CopyStatement statement, Relation table) throws SQLException {
        this.context = context;
        this.map = context.map();
        this.statement = statement;
        this.table = table;
        this.key = Objects.requireNonNull(table.key());
        this.router = KeyRouter.of(table);
        this.given = statement.columnsOf(table);
        this.drawn = ColumnDefaults.neededFromHome(map, table, given);
        this.drawnNames = drawn.stream().map(Column::name).toList();
    }

    /** Whether we can read the keys, and the nodes can do all the rest. */
    boolean isPossible() throws SQLException {
        return statement.isUtf8()
                && !statement.options().containsKey("default")
                && !ExpressionNeeds.of(map, context.scope(), statement.where()).central();
    }

    long run(Upload input) throws SQLException {
        if (!drawn.isEmpty()) {
            // The session may ask a node for the time, which it cannot do once that node is copying.
            context.now();
        }
        String sql = drawn.isEmpty()
                ? statement.sql()
                : statement.withSubject(
                        "%s (%s, %s)".formatted(table.sqlName(), Quote.names(drawnNames), Quote.names(given)));
        try {
            List<Integer> versions = context.onEach(map.nodesWithRows(), Access.WRITE, (node, connection) -> {
                copies.put(node.id(), new NodeCopy(connection, sql, table.name()));
                return connection.getMetaData().getDatabaseMajorVersion();
            });
            input.start(statement.isBinary(), given.size());
            ByteReader in = new ByteReader(input::take, context.settings().mostBytesToHold());
            long count = load(
                    statement.isBinary()
                            ? new BinaryFormat(in, table.name(), given.size())
                            : new LineFormat(statement, in, table.name(), key.column(), versions.get(0)));
            // Like the server, ignore whatever follows an end marker.
            while (input.take() != null) {}
            return count;
        } finally {
            for (NodeCopy copy : copies.values()) {
                copy.close();
            }
        }
    }

    private long load(CopyFormat format) throws SQLException {
        InputRow header = format.header();
        if (header != null) {
            for (NodeCopy copy : copies.values()) {
                copy.addHeader(format, drawnNames, header);
            }
        }
        List<SQLException> errors = new ArrayList<>();
        List<InputRow> batch = new ArrayList<>();
        int bytes = 0;
        for (InputRow row = next(format, errors); row != null; row = next(format, errors)) {
            batch.add(row);
            bytes += row.bytes().length;
            if (batch.size() == ROWS_AT_A_TIME || bytes >= BYTES_AT_A_TIME) {
                send(format, batch);
                batch.clear();
                bytes = 0;
            }
        }
        send(format, batch);
        return finish(errors);
    }

    /** Input that cannot be split ends here, but an earlier row may have a fault that comes first. */
    private static @Nullable InputRow next(CopyFormat format, List<SQLException> errors) throws SQLException {
        try {
            return format.next();
        } catch (SQLException error) {
            if (!"22P04".equals(error.getSQLState())) {
                throw error;
            }
            errors.add(error);
            return null;
        }
    }

    private void send(CopyFormat format, List<InputRow> rows) throws SQLException {
        List<@Nullable String[]> defaults =
                drawn.isEmpty() || rows.isEmpty() ? List.of() : ColumnDefaults.draw(context, drawn, rows.size());
        List<byte[]> fields = defaults.isEmpty()
                ? Collections.nCopies(rows.size(), NO_FIELDS)
                : format.encode(defaults, drawn, context.describer());
        int inRow = given.indexOf(key.column());
        int inDefaults = drawnNames.indexOf(key.column());
        List<@Nullable String> keys = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            keys.add(
                    inRow >= 0
                            ? format.key(rows.get(i), inRow, key.kind())
                            : inDefaults >= 0 ? defaults.get(i)[inDefaults] : null);
        }
        List<Node> owners = owners(keys);
        for (int i = 0; i < rows.size(); i++) {
            Objects.requireNonNull(copies.get(owners.get(i).id()))
                    .add(format, fields.get(i), drawn.size(), rows.get(i));
        }
        for (NodeCopy copy : copies.values()) {
            copy.flush();
        }
    }

    private List<Node> owners(List<@Nullable String> keys) throws SQLException {
        List<Node> owners = new ArrayList<>(keys.size());
        for (String text : keys) {
            int bucket = router.bucket(text);
            if (bucket == KeyKind.UNKNOWN) {
                // A node rejects a bad key with its line, or skips it under ON_ERROR.
                return router.ownersOfAnyText(context, keys);
            }
            owners.add(map.owner(bucket));
        }
        return owners;
    }

    /** One server would stop at the first bad line, so that is the error to report. */
    private long finish(List<SQLException> errors) throws SQLException {
        long count = 0;
        for (NodeCopy copy : copies.values()) {
            try {
                count += copy.finish();
            } catch (SQLException error) {
                errors.add(error);
            }
        }
        if (!errors.isEmpty()) {
            // Unsigned, 0 - 1 comes last: an error without a line, such as a foreign key's, is found at the end.
            throw Collections.min(
                    errors,
                    Comparator.comparing(error -> CopyErrors.line(error, table.name()) - 1, Long::compareUnsigned));
        }
        return count;
    }
}
