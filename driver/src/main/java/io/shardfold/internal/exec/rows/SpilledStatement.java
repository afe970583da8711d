package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A step that reads stages which are on disk. It sends their chunks to the server, as {@code all-spills.sql} describes,
 * and has the step read them there in place of its arrays. The server then sorts, hashes and spills as it always does.
 */
public final class SpilledStatement {
    private static final AtomicLong SPILLS = new AtomicLong();

    private final Connection server;
    private final Source source;
    private final List<Parameter> parameters;

    /** The name on the server of each stage that has been sent. */
    private final IdentityHashMap<SpilledColumn.Chunks, String> sent = new IdentityHashMap<>();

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
                text.replace(
                        token.span(), "ARRAY(SELECT %s FROM %s)".formatted(elements(column, "text[]"), chunks(column)));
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
            String type = in.textFrom(start);
            in.expect(")");
            return elements(column, type);
        });
        String query = "SELECT %s FROM %s".formatted(String.join(", ", columns), chunks(first));
        return in.accept("with", "ordinality")
                ? "(SELECT *, pg_catalog.row_number() OVER () AS ordinality FROM (%s) shardfold_rows)".formatted(query)
                : "(" + query + ")";
    }

    private static String elements(SpilledColumn column, String arrayType) {
        return "pg_catalog.unnest(CAST(chunk[%d] AS %s))".formatted(column.position() + 1, arrayType);
    }

    private String chunks(SpilledColumn column) throws SQLException {
        SpilledColumn.Chunks rows = column.rows();
        String name = sent.get(rows);
        if (name == null) {
            name = "shardfold_spill_" + SPILLS.incrementAndGet() + "_";
            for (int i = 0; i < rows.count(); i++) {
                List<TextArray> chunk = rows.reader().read(i);
                String call = "CALL shardfold.keep_chunk('%s', %d, ARRAY[%s])"
                        .formatted(name, i + 1, SqlText.list(chunk, array -> "CAST(? AS text)"));
                Rows.run(server, call, chunk.stream().map(TextArray::value).toArray());
            }
            sent.put(rows, name);
        }
        return "(SELECT shardfold.kept_chunk('%s', number) AS chunk FROM shardfold.chunk_numbers(%d) number OFFSET 0) shardfold_chunks"
                .formatted(name, rows.count());
    }

    /** For when the statement has given all its rows. Otherwise the chunks go with the transaction. */
    public void drop() throws SQLException {
        for (Map.Entry<SpilledColumn.Chunks, String> spill : sent.entrySet()) {
            Rows.run(
                    server,
                    "CALL shardfold.drop_chunks(?, ?)",
                    spill.getValue(),
                    spill.getKey().count());
        }
    }
}
