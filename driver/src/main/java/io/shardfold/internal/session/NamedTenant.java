package io.shardfold.internal.session;

import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A transaction's {@code SET LOCAL shardfold.key}, which the driver keeps to itself so that it costs no round trip. Home is
 * told when it joins the transaction, and is made to join when a statement asks for the setting.
 *
 * @param statement the SET as it was written
 */
record NamedTenant(String key, String statement) {
    static final String SETTING = "shardfold.key";

    /**
     * Whether it has taken the statement over. The cursor is at the name of the setting.
     *
     * <p>It does not if stored code may read the setting on a node, or if a savepoint could undo it. Nor does it take
     * a session's first, which makes the setting exist for good.
     */
    static boolean keep(StatementContext context, Transaction transaction, Source set, TokenCursor in)
            throws SQLException {
        Token value = in.peek(4);
        if (!in.at("shardfold", ".", "key")
                || !(in.peek(3).is("=") || in.peek(3).is("to"))
                || !(value.kind() == Token.Kind.STRING || value.kind() == Token.Kind.NUMBER)
                || in.peek(5).kind() != Token.Kind.END
                || !context.session.hasNamedTenant
                || !transaction.commands.isEmpty()
                || context.session.links.home().isEnlisted()) {
            return false;
        }
        ShardMap map = context.map();
        SettingUses stored = map.settingUses();
        if (map.nodes().isEmpty() || stored.read().contains(SETTING) || stored.computesReadsOnNodes()) {
            return false;
        }
        transaction.tenant = new NamedTenant(value.value(), set.canonical());
        return true;
    }

    static void wasSetOnHome(Session session, @Nullable Transaction transaction) {
        session.hasNamedTenant = true;
        if (transaction != null) {
            transaction.tenant = null;
        }
    }

    /** Makes it a setting like any other, if the statement reads it. */
    static void publishFor(Source source, Session session) throws SQLException {
        Transaction transaction = session.transactions.current();
        if (transaction != null
                && transaction.tenant != null
                && source.uses().settingsRead().anyMatch(name -> name.value().equalsIgnoreCase(SETTING))) {
            session.transactions.joinHome(transaction);
            session.state.changedLocally(SETTING, true);
        }
    }
}
