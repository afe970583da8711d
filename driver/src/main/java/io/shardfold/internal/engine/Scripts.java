package io.shardfold.internal.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.CacheLimit;
import io.shardfold.internal.core.Pgjdbc;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.postgresql.core.JdbcCallParseInfo;
import org.postgresql.core.Parser;
import org.postgresql.core.QueryExecutor;

/** Reads an application's text as its connection's pgjdbc would: escapes, several statements, and generated keys. */
public final class Scripts {
    private static final long CACHED_CHARACTERS = 4_000_000;
    private static final int ENTRY_OVERHEAD = 100;
    private static final int LONGEST_RECENT = 10_000;

    /** Upkeep runs on a caller that finds the lock free, so a hit neither waits nor wakes another thread. */
    private static final Cache<Text, Script> PREPARED = Caffeine.newBuilder()
            .maximumWeight(CACHED_CHARACTERS)
            .<Text, Script>weigher((text, script) -> text.sql().length() + ENTRY_OVERHEAD)
            .executor(Runnable::run)
            .build();

    /** All that decides what a text means. */
    private record Text(String sql, GeneratedKeys keys, boolean standardStrings, boolean quoteKeys) {}

    private final QueryExecutor home;

    /** This connection's latest prepared texts without keys. A hit here touches nothing that another thread does. */
    private final Map<String, Script> recent = new ConcurrentHashMap<>();

    Scripts(QueryExecutor home) {
        this.home = home;
    }

    /** The text of a plain statement, which mostly holds its values and will not come again. */
    public Script plain(String sql, GeneratedKeys keys, boolean escapes) throws SQLException {
        return read(text(sql, keys), false, escapes);
    }

    public Script prepared(String sql, GeneratedKeys keys) throws SQLException {
        if (!keys.columns().isEmpty() || sql.length() > LONGEST_RECENT || !home.getStandardConformingStrings()) {
            return shared(text(sql, keys));
        }
        Script script = recent.get(sql);
        if (script == null) {
            script = shared(text(sql, keys));
            CacheLimit.put(recent, sql, script);
        }
        return script;
    }

    private static Script shared(Text text) throws SQLException {
        Script script = PREPARED.getIfPresent(text);
        if (script == null) {
            script = read(text, true, true);
            PREPARED.put(text, script);
        }
        return script;
    }

    public Call call(String sql) throws SQLException {
        JdbcCallParseInfo call = Pgjdbc.parseCall(sql, home);
        return new Call(prepared(call.getSql(), GeneratedKeys.NONE), call.isFunction());
    }

    private Text text(String sql, GeneratedKeys keys) {
        return new Text(sql, keys, home.getStandardConformingStrings(), home.getQuoteReturningIdentifiers());
    }

    private static Script read(Text text, boolean prepared, boolean escapes) throws SQLException {
        String sql = escapes && text.sql.indexOf('{') >= 0
                ? Parser.replaceProcessing(text.sql, true, text.standardStrings)
                : text.sql;
        List<Source> sources = Source.split(sql, prepared, text.standardStrings);
        if (text.keys.columns().isEmpty()) {
            return Script.of(sources, false);
        }
        List<Source> returning =
                sources.stream().map(source -> withKeys(source, text)).toList();
        return Script.of(
                returning, returning.size() == 1 && returning.get(0).cursor().skipTo("returning"));
    }

    private static Source withKeys(Source source, Text text) {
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
