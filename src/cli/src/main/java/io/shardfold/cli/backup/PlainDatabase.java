package io.shardfold.cli.backup;

import io.shardfold.internal.ddl.matview.StageableQuery;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;

/** Takes out of a dump's definitions what only a cluster understands. */
final class PlainDatabase {
    /** Lets tables be made with the checks that stand for unchecked constraints. */
    static final String BEFORE = """
            CREATE SCHEMA shardfold;
            CREATE FUNCTION shardfold.declared(text, text, text, boolean) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN true""";

    /** The constraints that {@link #AFTER} drops. */
    static final String UNCHECKED = """
            SELECT pg_catalog.pg_describe_object(classid, objid, 0) FROM pg_catalog.pg_depend
            WHERE refclassid = 'pg_catalog.pg_proc'::regclass AND refobjid = 'shardfold.declared'::regproc ORDER BY 1""";

    static final String AFTER = "DROP SCHEMA shardfold CASCADE";

    private PlainDatabase() {}

    /** The same definition, with the user's own query if it is that of a materialized view. */
    static Source definition(Source dumped) throws SQLException {
        TokenCursor in = dumped.cursor();
        if (!in.accept("create", "materialized", "view")) {
            return dumped;
        }
        in.qualifiedName();
        String head = in.textFrom(0);
        int options = in.offset();
        in.skipTo("as");
        in.next();
        String storage = in.textFrom(options);
        int query = in.offset();
        in.moveTo(dumped.tokens().size() - 3); // A dump ends it with WITH NO DATA.
        return StageableQuery.parse(in.textFrom(query))
                .map(stageable -> dumped.withText("%s %s %s %s WITH NO DATA"
                        .formatted(
                                head,
                                stageable.columns().isEmpty() ? "" : "(" + Quote.names(stageable.columns()) + ")",
                                storage,
                                stageable.usersQuery())))
                .orElse(dumped);
    }
}
