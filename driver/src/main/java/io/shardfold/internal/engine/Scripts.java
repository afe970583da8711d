package io.shardfold.internal.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.PgjdbcParser;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;

/**
 * Makes a {@link Script} of an application's text, which it reads as the connection's pgjdbc would: escapes, several
 * statements, and generated keys. The scripts of prepared texts are cached for all connections.
 */
public final class Scripts {
    private static final long CACHED_CHARACTERS = 4_000_000;
    private static final int ENTRY_OVERHEAD = 100;

    /** Upkeep runs on a caller that finds the lock free, so a hit neither waits nor wakes another thread. */
    private static final Cache<ScriptKey, Script> PREPARED = Caffeine.newBuilder()
            .maximumWeight(CACHED_CHARACTERS)
            .<ScriptKey, Script>weigher((text, script) -> text.sql().length() + ENTRY_OVERHEAD)
            .executor(Runnable::run)
            .build();

    /** All that decides what a text means. */
    private record ScriptKey(String sql, GeneratedKeys keys, boolean standardStrings, boolean quoteKeys) {}

    private final Session session;

    Scripts(Session session) {
        this.session = session;
    }

    /** The text of a plain statement, which mostly holds its values and will not come again. */
    public Script plain(String sql, GeneratedKeys keys, boolean escapes) throws SQLException {
        return read(text(sql, keys), false, escapes);
    }

    public Script prepared(String sql, GeneratedKeys keys) throws SQLException {
        ScriptKey text = text(sql, keys);
        Script script = PREPARED.getIfPresent(text);
        if (script == null) {
            script = read(text, true, true);
            PREPARED.put(text, script);
        }
        return script;
    }

    public CallableText call(String sql) throws SQLException {
        PgjdbcParser.CallSql call = new PgjdbcParser(session.pgjdbc()).parseCall(sql);
        return new CallableText(prepared(call.sql(), GeneratedKeys.NONE), call.isCall());
    }

    private ScriptKey text(String sql, GeneratedKeys keys) {
        PgjdbcParser pgjdbc = new PgjdbcParser(session.pgjdbc());
        return new ScriptKey(sql, keys, pgjdbc.hasStandardStrings(), pgjdbc.quotesKeys());
    }

    private static Script read(ScriptKey text, boolean prepared, boolean escapes) throws SQLException {
        String sql = escapes ? PgjdbcParser.replaceEscapes(text.sql, text.standardStrings) : text.sql;
        List<Source> sources = Source.split(sql, prepared, text.standardStrings);
        if (text.keys.columns().isEmpty()) {
            return Script.of(sources, false);
        }
        List<Source> returning =
                sources.stream().map(source -> withKeys(source, text)).toList();
        return Script.of(
                returning, returning.size() == 1 && returning.get(0).cursor().skipTo("returning"));
    }

    private static Source withKeys(Source source, ScriptKey text) {
        boolean takesKeys = source.kind().isWrite() && source.kind() != Source.Kind.MERGE;
        if (!takesKeys || source.cursor().skipTo("returning")) {
            return source;
        }
        List<String> columns = text.keys.columns();
        String list =
                text.quoteKeys && !columns.equals(List.of("*")) ? Quote.names(columns) : String.join(", ", columns);
        return Source.split(source.text() + "\nRETURNING " + list, source.prepared(), text.standardStrings)
                .get(0);
    }
}
