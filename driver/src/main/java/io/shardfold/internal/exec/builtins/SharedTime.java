package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach.Trait;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.session.Clock;
import io.shardfold.internal.session.StatementClock;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.StatementTimeCalls;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds out whether a statement reads the {@link Clock}, and puts the time into its text for the servers that lack it. */
public final class SharedTime {
    /**
     * How one statement reads the clock.
     *
     * @param source the statement, with a call in place of each literal such as {@code 'now'}
     * @param ofStatement whether its text or its stored code calls {@code statement_timestamp()}
     */
    public record Reading(Source source, boolean inText, boolean inStoredCode, boolean ofStatement) {
        public boolean isAny() {
            return inText || inStoredCode || ofStatement;
        }
    }

    private final StatementContext context;

    /** Kept for the threads that work for single servers, which must not ask the context. */
    private ShardMap map = ShardMap.EMPTY;

    private NameScope scope = NameScope.QUALIFIED;

    public SharedTime(StatementContext context) {
        this.context = context;
    }

    /** Whether one of the statement's constants or parameters may be a time such as {@code 'now'}. */
    public static boolean mayBeSpelledIn(Request statement) {
        return TimeLiterals.mayBeIn(statement.source()) || TimeLiterals.mayBeAmong(statement.parameters());
    }

    /** The statement with a call in place of each parameter that is such a time. */
    public Source withCallsForParameters(Request statement) throws SQLException {
        return TimeLiterals.mayBeAmong(statement.parameters())
                ? TimeLiterals.asCalls(context, statement.source(), statement.parameters())
                : statement.source();
    }

    /** Call it before a statement reaches any server. */
    public Reading announce(Source written) throws SQLException {
        scope = context.scope();
        map = context.map();
        Reading reading = StatementCache.ofPrepared(context, Reading.class, written, () -> examine(written));
        if (reading.ofStatement()) {
            context.statementClock().willBeRead();
        }
        // The map does not know all that a write may run, such as the checks of a domain that it casts to.
        if (reading.inStoredCode() || (reading.inText() && written.kind().isWrite())) {
            context.clock().isRead(Clock.Use.IN_STORED_CODE);
        } else if (reading.inText()) {
            context.clock().isRead(Clock.Use.IN_TEXT);
        }
        return reading;
    }

    private Reading examine(Source written) throws SQLException {
        if (!written.runsItsExpressions()) {
            boolean runs = storesAndRunsClock(map, scope, written);
            return new Reading(written, runs, runs, false);
        }
        if (written.blockCode().stream()
                .map(Uses::of)
                .anyMatch(code ->
                        map.code().reachOf(code).has(Trait.CLOCK) || ClockDefaults.writesTemporary(scope, code))) {
            return new Reading(written, true, true, false);
        }
        Source source = TimeLiterals.asCalls(context, written, List.of());
        return new Reading(
                source,
                ClockCalls.areIn(source.tokens()),
                map.code().firstWith(Trait.CLOCK, source.uses()).isPresent()
                        || map.code().firstWith(Trait.DYNAMIC, source.uses()).isPresent()
                        || ClockDefaults.writesTemporary(scope, source.uses()),
                map.code().reachOf(source.uses()).has(Trait.STATEMENT_CLOCK));
    }

    /** Whether DDL fills rows on home from a reading of the clock, in a text that cannot be changed since it is kept. */
    private static boolean storesAndRunsClock(ShardMap map, NameScope scope, Source ddl) throws SQLException {
        if (!ClockCalls.areIn(ddl.tokens())) {
            return false;
        }
        TokenCursor in = ddl.cursor();
        if (!in.accept("alter", "table")) {
            return in.at("create", "materialized");
        }
        in.accept("if", "exists");
        in.accept("only");
        boolean sharded = in.peek().isName()
                && map.resolve(in.qualifiedName(), scope)
                        .filter(table -> table.key() != null)
                        .isPresent();
        boolean fills = false;
        boolean changesDefault = false;
        for (; in.skipTo("default", "using"); in.next()) {
            changesDefault |= in.peek(-1).isAny(Set.of("set", "drop"));
            fills |= !in.peek(-1).isAny(Set.of("set", "drop", "by"));
        }
        // The nodes' rows are filled from the column's default, unless the statement has replaced that.
        return fills && (!sharded || changesDefault);
    }

    /** Home would keep the time if it had had such a function when the transaction first read the clock. */
    private void refuseNewFunction(Source onHome) throws SQLException {
        Optional<Routine> function = map.calledBy(onHome.uses())
                .filter(routine -> map.code().ofRoutine(routine.name()).has(Trait.CLOCK))
                .findFirst();
        if (function.isPresent()) {
            throw onHomesClock("function " + function.get().name());
        }
    }

    private static SQLException onHomesClock(String reader) {
        return Errors.refusal(
                reader + " would read home's clock, but this transaction has its time from a node",
                "Begin the transaction with SELECT now(), or give the statement a transaction of its own.");
    }

    static void refuseStoredAndRun(ShardMap map, NameScope scope, Source ddl) throws SQLException {
        if (storesAndRunsClock(map, scope, ddl)) {
            throw onHomesClock("the statement");
        }
    }

    /** For a statement that home is about to run without a plan. */
    public Request forHome(Request request) throws SQLException {
        Reading reading = announce(request.source());
        return reading.inText() || reading.ofStatement()
                ? forServer(context.use(Node.HOME, Access.READ), request)
                : request;
    }

    public Request forServer(Connection server, Request request) throws SQLException {
        return context.clock().timeFor(server) == null
                        && !context.statementClock().isRead()
                ? request
                : forServer(server, List.of(request)).get(0);
    }

    /** The statements as this server must run them. Threads may call this at once. */
    @SuppressWarnings("ReferenceEquality") // The entries of a batch share their statement.
    public List<Request> forServer(Connection server, List<Request> requests) throws SQLException {
        String time = context.clock().timeFor(server);
        if (time == null && !context.statementClock().isRead()) {
            return requests;
        }
        List<Request> result = new ArrayList<>();
        Source written = null;
        Source sent = null;
        for (Request request : requests) {
            int parameter =
                    Math.max(request.parameters().size(), request.source().parameterCount()) + 1;
            if (sent == null || request.source() != written) {
                written = request.source();
                sent = withStatementTime(server, time == null ? written : pinned(server, written, parameter, time));
            }
            result.add(
                    sent.parameterCount() < parameter
                            ? request.with(sent)
                            : request.with(sent).withParameters(parameter, List.of(new Parameter.Untyped(time))));
        }
        return result;
    }

    private Source withStatementTime(Connection server, Source source) throws SQLException {
        StatementClock clock = context.statementClock();
        if (!clock.isRead()
                || !source.runsItsExpressions()
                || !map.code().reachOf(source.uses()).has(Trait.STATEMENT_CLOCK)) {
            return source;
        }
        boolean planned = source.kind() == Source.Kind.QUERY || source.kind().isWrite();
        Source sent = source;
        if (context.isHome(server)) {
            Optional<Source> spelled = planned && !isOnlyStep(source) ? withDefaults(server, source) : Optional.empty();
            Optional<String> reader = spelled.isPresent()
                    ? map.code()
                            .firstBesideDefaults(
                                    Trait.STATEMENT_CLOCK, spelled.get().uses())
                    : map.code().firstWith(Trait.STATEMENT_CLOCK, source.uses());
            if (reader.isPresent()) {
                // The text keeps its own calls, so that it agrees with the code.
                return source;
            }
            sent = spelled.orElse(source);
        }
        String text = planned ? StatementTimeCalls.inCode(sent.canonical()) : source.canonical();
        return text.equals(source.canonical()) ? source : source.withText(text);
    }

    /** It is then sent as it is, since a default that is spelled out needs a privilege on its column. */
    private boolean isOnlyStep(Source onHome) {
        return context.statementClock().isWhole(onHome.canonical())
                && !map.code().reachOf(onHome.uses()).has(Trait.SHARDED_TRIGGERS);
    }

    /** Empty if the statement has no room for the defaults that read the clock. */
    private Optional<Source> withDefaults(Connection home, Source source) throws SQLException {
        try {
            return Optional.of(source.withText(ClockDefaults.ofStatementSpelledOut(home, map, scope, source)));
        } catch (SQLFeatureNotSupportedException noRoom) {
            return Optional.empty();
        }
    }

    private Source pinned(Connection server, Source source, int parameter, String time) throws SQLException {
        boolean planned = source.kind() == Source.Kind.QUERY || source.kind().isWrite();
        ClockCalls calls = ClockCalls.at(planned && source.prepared() ? "$" + parameter : Quote.literal(time), map);
        if (!source.blockCode().isEmpty()) {
            return source.withText(new PinnedBlock(server, map, scope, calls).of(source));
        }
        refuseStoredAndRun(map, scope, source);
        if (context.isHome(server) && source.runsItsExpressions()) {
            refuseNewFunction(source);
        }
        return source.withText(calls.inCode(
                planned && context.isHome(server)
                        ? ClockDefaults.spelledOut(server, map, scope, source)
                        : source.canonical()));
    }
}
