package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.lex.Token.Kind;
import java.util.Set;

/**
 * Where a keyword can serve as a name, as {@code pg_get_keywords()} reports it. SYSTEM_USER, reserved since
 * PostgreSQL 16, is left out because older servers allow it as a name.
 */
public final class Keywords {
    private static final Set<String> RESERVED = words("""
            all analyse analyze and any array as asc asymmetric both case cast check collate column constraint create
            current_catalog current_date current_role current_time current_timestamp current_user default deferrable
            desc distinct do else end except false fetch for foreign from grant group having in initially intersect
            into lateral leading limit localtime localtimestamp not null offset on only or order placing primary
            references returning select session_user some symmetric table then to trailing true union unique user
            using variadic when where window with""");

    private static final Set<String> ONLY_FOR_TYPES_AND_FUNCTIONS = words("""
            authorization binary collation concurrently cross current_schema freeze full ilike inner is isnull join
            left like natural notnull outer overlaps right similar tablesample verbose""");

    private static final Set<String> LABELS_ONLY_AFTER_AS = words("""
            array as char character create day except fetch filter for from grant group having hour intersect into
            isnull limit minute month notnull offset on order over overlaps precision returning second to union
            varying where window with within without year""");

    private Keywords() {}

    /** Whether it can name a table or a column. */
    public static boolean isIdentifier(Token token) {
        return isTypeOrFunction(token) && !token.isAny(ONLY_FOR_TYPES_AND_FUNCTIONS);
    }

    static boolean isTypeOrFunction(Token token) {
        return token.isName() && !token.isAny(RESERVED);
    }

    /** Whether it can name an entry of a select list without AS. */
    public static boolean isBareLabel(Token token) {
        return token.kind() == Kind.QUOTED_NAME || (token.kind() == Kind.WORD && !token.isAny(LABELS_ONLY_AFTER_AS));
    }

    static Set<String> words(String list) {
        return Set.of(list.split("\\s+", -1));
    }
}
