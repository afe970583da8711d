package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/** The statements that control a session and its transactions: BEGIN, COMMIT, SAVEPOINT, SET and their like. */
final class SessionCommands {
    /** The forms of SET and RESET that do not name their setting. */
    private static final Map<List<String>, String> SPECIAL_FORMS = Map.of(
            List.of("time", "zone"),
            "timezone",
            List.of("schema"),
            SettingValues.SEARCH_PATH,
            List.of("xml", "option"),
            "xmloption",
            List.of("session", "authorization"),
            SettingValues.AUTHORIZATION,
            List.of("session", "characteristics"),
            SettingValues.ISOLATION,
            List.of("transaction", "isolation"),
            "transaction_isolation");

    private final StatementContext context;
    private final Links links;
    private final SessionState state;
    private final Transactions transactions;
    private final TransactionCommands commands;

    SessionCommands(StatementContext context) {
        this.context = context;
        this.links = context.session.links;
        this.state = context.session.state;
        this.transactions = context.session.transactions;
        this.commands = context.session.commands;
    }

    void run(Source source) throws SQLException {
        Transaction transaction = transactions.needed();
        TokenCursor in = source.cursor();
        String command = in.next().value();
        switch (command) {
            case "commit", "end" -> end(source, in, true);
            case "rollback", "abort" -> end(source, in, false);
            case "prepare" -> prepare(source);
            default -> {
                transactions.checkNotFailed();
                switch (command) {
                    case "begin", "start" -> begin(source, in, transaction);
                    case "savepoint" -> commands.savepoint(lastName(in));
                    case "release" -> commands.release(savepointName(in));
                    case "discard" -> discard(source);
                    default -> set(source, in, transaction);
                }
            }
        }
    }

    private void begin(Source source, TokenCursor in, @Nullable Transaction open) throws SQLException {
        if (source.cursor().at("start")) {
            in.expect("transaction");
        } else {
            in.acceptAny("work", "transaction");
        }
        int list = in.position();
        if (!in.atEnd()) {
            // A syntax error must come before the transaction begins.
            transactions.defaultModes().changedBy(in);
            in.moveTo(list);
        }
        if (open != null) {
            warn("25001", "there is already a transaction in progress");
        }
        Transaction transaction = open == null ? transactions.begin(false) : open;
        if (!in.atEnd()) {
            setModes(transaction, in);
        }
    }

    private void setModes(Transaction transaction, TokenCursor in) throws SQLException {
        int start = in.offset();
        Modes modes = transaction.modes.changedBy(in);
        commands.setModes(transaction, modes, "SET TRANSACTION " + in.textFrom(start));
    }

    private void end(Source source, TokenCursor in, boolean commit) throws SQLException {
        if (in.at("prepared")) {
            transactions.checkNotFailed();
            runOnHome(source);
            return;
        }
        in.acceptAny("work", "transaction");
        if (source.cursor().at("rollback") && in.accept("to")) {
            commands.rollbackTo(savepointName(in));
            return;
        }
        boolean chain = !in.accept("and", "no", "chain") && in.accept("and", "chain");
        expectEnd(in);
        Transaction transaction = transactions.current();
        if (transaction == null) {
            // Home has the right warning, or the right error.
            runOnHome(source);
            return;
        }
        if (commit) {
            transactions.commit(context);
        } else {
            transactions.rollback();
        }
        if (chain) {
            transactions.begin(false).modes = transaction.modes;
        }
    }

    private void prepare(Source source) throws SQLException {
        Transaction transaction = transactions.current();
        if (transaction == null) {
            runOnHome(source);
        } else if (transaction.hasFailed()) {
            transactions.rollback();
        } else if (transaction.schemaLease != null
                || !transaction.participants.stream().allMatch(Link::isHome)) {
            throw Errors.refusal(
                    "cannot prepare a transaction that has used a node or changed the schema",
                    "Use COMMIT, which is atomic across all servers.");
        } else {
            try {
                runOnHome(source);
            } finally {
                transactions.rollback();
            }
        }
    }

    private void set(Source source, TokenCursor in, @Nullable Transaction transaction) throws SQLException {
        boolean reset = source.cursor().at("reset");
        boolean mayBeScope =
                !in.peek(1).is(".") && !in.at("session", "authorization") && !in.at("session", "characteristics");
        boolean local = !reset && mayBeScope && in.at("local");
        if (!reset && mayBeScope) {
            in.acceptAny("session", "local");
        }
        if (!reset && transaction != null && in.peek(1).isName() && !in.peek(1).is("to")) {
            if (in.accept("constraints")) {
                ConstraintTiming timing = ConstraintTiming.read(in);
                expectEnd(in);
                commands.setConstraints(transaction, timing, context);
                return;
            }
            if (in.accept("transaction")) {
                setTransaction(source, in, transaction);
                return;
            }
        }
        if (local && transaction != null && NamedTenant.keep(context, transaction, source, in)) {
            return;
        }
        if (transaction == null
                && !local
                && context.session.home.isAway()
                && in.peek().isName()) {
            int start = in.position();
            if (context.standIn().set(source, settingName(in).toLowerCase(Locale.ROOT))) {
                return;
            }
            in.moveTo(start);
        }
        runOnHome(source);
        if (reset && in.at("all")) {
            state.allChanged(transaction != null);
            return;
        }
        String name = settingName(in);
        if (name.equalsIgnoreCase(NamedTenant.SETTING)) {
            NamedTenant.wasSetOnHome(context.session, transaction);
        }
        if (local) {
            state.changedLocally(name, transaction != null);
        } else {
            state.changed(name, transaction != null);
        }
        if (name.toLowerCase(Locale.ROOT).startsWith("idle_") && (transaction == null || transaction.started)) {
            // The session may be idle from now on, so this cannot wait for its next statement.
            state.values(transactions::describer);
        }
        if (transaction != null && name.toLowerCase(Locale.ROOT).startsWith("transaction_")) {
            followModesOfHome(transaction);
        }
    }

    private static String settingName(TokenCursor in) throws SQLException {
        for (Map.Entry<List<String>, String> form : SPECIAL_FORMS.entrySet()) {
            if (in.at(form.getKey().toArray(String[]::new)) && !in.peek(1).is(".")) {
                return form.getValue();
            }
        }
        return String.join(".", in.qualifiedName());
    }

    private void setTransaction(Source source, TokenCursor in, Transaction transaction) throws SQLException {
        if (!in.at("snapshot")) {
            setModes(transaction, in);
            return;
        }
        runOnHome(source);
        transaction.importedSnapshot = true;
    }

    /** For SET transaction_isolation and its like. SHOW is used because it opens no snapshot. */
    private void followModesOfHome(Transaction transaction) throws SQLException {
        Connection home = links.home().connection();
        Modes modes = new Modes(
                Rows.one(home, "SHOW transaction_isolation", row -> row.getString(1)),
                Rows.test(home, "SHOW transaction_read_only"),
                Rows.test(home, "SHOW transaction_deferrable"));
        if (modes.readOnly() != transaction.modes.readOnly()) {
            commands.setModes(transaction, modes, "SET transaction_read_only = " + modes.readOnly());
        }
        transaction.modes = modes;
    }

    /** The nodes follow home's settings, and keep nothing else for a session. */
    private void discard(Source source) throws SQLException {
        runOnHome(source);
        state.discarded(transactions.inTransaction());
    }

    private void runOnHome(Source source) throws SQLException {
        Transaction transaction = transactions.current();
        Link home = transaction == null ? links.to(Node.HOME) : transactions.joinHome(transaction);
        links.warn(home.execute(source.canonical()));
    }

    private void warn(String sqlState, String message) {
        links.warn(new PSQLWarning(new ServerErrorMessage("SWARNING\0C" + sqlState + "\0M" + message + "\0")));
    }

    private static String savepointName(TokenCursor in) throws SQLException {
        if (in.peek(1).isName()) {
            in.accept("savepoint");
        }
        return lastName(in);
    }

    private static String lastName(TokenCursor in) throws SQLException {
        String name = in.identifier();
        expectEnd(in);
        return name;
    }

    private static void expectEnd(TokenCursor in) throws SQLException {
        if (!in.atEnd()) {
            throw in.syntaxError();
        }
    }
}
