package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step that reads large stages. It sends their chunks to the server, as {@code all-spills.sql} describes, and has the
 * step read them there in place of its arrays. The server then sorts, hashes and spills as it always does.
 */
public final class SpilledStatement {
    /** Each chunk costs a server a cursor and a file, so they are joined as far as the heap allows. */
    private static final long BYTES_AT_A_TIME = Math.min(Runtime.getRuntime().maxMemory() / 400, 4 << 20);

    /** What PostgreSQL expects of an array that it cannot see. */
    private static final int EXPECTED_ELEMENTS = 10;

    private static final AtomicLong SPILLS = new AtomicLong();

    private final Connection server;
    private final Source source;
    private final List<Parameter> parameters;

    /** What the names of its cursors on the server start with. */
    private final String name = "shardfold_spill_" + SPILLS.incrementAndGet() + "_";

    /** For each stage that has been sent, the entry of FROM that gives its chunks. */
    private final IdentityHashMap<ChunkedRows, String> sent = new IdentityHashMap<>();

    public SpilledStatement(Connection server, Source source, List<Parameter> parameters) {
        this.server = server;
        this.source = source;
        this.parameters = parameters;
    }

    /** Sends the rows, inside a transaction, and gives the statement that reads them. */
    public Source send() throws SQLException {
        Splice text = new Splice(source.canonical());
        for (TokenCursor in = source.cursor(); !in.atEnd(); ) {
            int start = in.offset();
            Token token = in.next();
            SpilledColumn column = columnOf(token);
            if (token.is("unnest") && atColumnsOfStage(in)) {
                String rows = rows(in);
                text.replace(in.spanFrom(start), rows);
            } else if (column != null) {
                text.replace(token.span(), "ARRAY(SELECT %s FROM %s)".formatted(values(column), chunks(column)));
            }
        }
        return Source.canonical(text.text());
    }

    /** An {@code unnest} with AS takes whole rows apart, which only FROM can do, so its array is put together again. */
    private boolean atColumnsOfStage(TokenCursor in) {
        if (!in.at("(", "cast", "(") || columnOf(in.peek(3)) == null) {
            return false;
        }
        int arguments = in.position();
        in.skip();
        boolean wholeRows = in.at("as");
        in.moveTo(arguments);
        return !wholeRows;
    }

    private @Nullable SpilledColumn columnOf(Token token) {
        return token.kind() == Token.Kind.PARAMETER
                        && parameters.get(Integer.parseInt(token.value()) - 1) instanceof SpilledColumn column
                ? column
                : null;
    }

    /** Passes the arguments of {@code unnest}, which are all of one stage, and gives a subquery with the same rows. */
    private String rows(TokenCursor in) throws SQLException {
        SpilledColumn first = Objects.requireNonNull(columnOf(in.peek(3)));
        List<String> columns = in.parenthesizedList(() -> {
            in.expect("cast", "(");
            SpilledColumn column = Objects.requireNonNull(columnOf(in.next()));
            in.expect("as");
            int start = in.offset();
            in.skipTo(")");
            String type = in.textFrom(start).replaceFirst("\\[]$", "");
            in.expect(")");
            return SqlText.read(values(column), type);
        });
        // FOR UPDATE reaches into a subquery and would reject this one, but passes over a WITH entry as it does over a
        // function.
        return "(WITH shardfold_rows AS (SELECT %s FROM %s) SELECT *%s FROM shardfold_rows)"
                .formatted(
                        String.join(", ", columns),
                        chunks(first),
                        in.accept("with", "ordinality") ? ", pg_catalog.row_number() OVER () AS ordinality" : "");
    }

    private static String values(SpilledColumn column) {
        return "pg_catalog.unnest(shardfold.chunk_values(chunk[%d]))".formatted(column.position() + 1);
    }

    /** The limit takes no chunk away. It is how the server learns the number of rows. */
    private String chunks(SpilledColumn column) throws SQLException {
        ChunkedRows rows = column.rows();
        String from = sent.get(rows);
        if (from == null) {
            String spill = name + sent.size() + "_";
            int count = send(rows, spill);
            from =
                    "(SELECT shardfold.kept_chunk('%s', number) AS chunk FROM shardfold.chunk_numbers(%d) number LIMIT %d) shardfold_chunks"
                            .formatted(spill, count, Math.max(count, 1 + rows.rows / EXPECTED_ELEMENTS));
            sent.put(rows, from);
        }
        return from;
    }

    /** Sends the columns that the statement reads, and gives the number of chunks. */
    private int send(ChunkedRows rows, String spill) throws SQLException {
        Set<Integer> used = new HashSet<>();
        for (int slot : source.slots()) {
            if (parameters.get(slot - 1) instanceof SpilledColumn column
                    && column.rows().equals(rows)) {
                used.add(column.position());
            }
        }
        int count = 0;
        for (Iterator<KeptChunk> rest = rows.chunks.iterator(); rest.hasNext(); ) {
            List<TextChunk> parts = new ArrayList<>();
            long bytes = 0;
            while (rest.hasNext() && bytes < BYTES_AT_A_TIME) {
                rows.budget.checkNotCancelled();
                TextChunk part = rest.next().read().keeping(used::contains);
                parts.add(part);
                bytes += part.bytes();
            }
            List<String> columns = TextChunk.concat(parts).columns();
            Rows.run(
                    server,
                    "CALL shardfold.keep_chunk(CAST(? AS text), ARRAY[%s])"
                            .formatted(SqlText.list(columns, column -> "CAST(? AS text)")),
                    Stream.concat(Stream.of(spill + ++count), columns.stream()).toArray());
        }
        return count;
    }

    /** Runs a query with the settings that {@code shardfold.plan_for_chunks} explains, which matter only while it is planned. */
    public Result planned(SqlWork<Result> query) throws SQLException {
        String usual = Rows.text(server, "SELECT CAST(shardfold.plan_for_chunks(?) AS text)", readsTables());
        try {
            return query.run();
        } finally {
            if (!Wire.hasFailed(server) && !Wire.isClosed(server)) {
                Rows.run(server, "CALL shardfold.plan_with(CAST(? AS text[]))", usual);
            }
        }
    }

    private boolean readsTables() throws SQLException {
        List<List<String>> entries = Walk.all(source.tree(), Query.Cte.class).stream()
                .map(cte -> List.of(cte.name()))
                .toList();
        return Walk.all(source.tree(), From.Table.class).stream().anyMatch(table -> !entries.contains(table.name()));
    }

    /** For when the statement has given all its rows. Otherwise the chunks go with the transaction. */
    public void drop() throws SQLException {
        if (!sent.isEmpty() && !Wire.isIdle(server) && !Wire.hasFailed(server) && !Wire.isClosed(server)) {
            Rows.run(server, "CALL shardfold.drop_chunks(CAST(? AS text))", name);
        }
    }

    /** Whether the statement reads any of the large stages among its parameters. */
    public boolean hasSent() {
        return !sent.isEmpty();
    }
}
