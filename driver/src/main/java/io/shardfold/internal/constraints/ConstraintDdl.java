package io.shardfold.internal.constraints;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.Optional;

/** The way in for utility statements. It carries out our constraint syntax, and hands plain DDL on. */
public final class ConstraintDdl {
    private ConstraintDdl() {}

    /** Runs a statement that PostgreSQL understands, on home and wherever else it belongs. */
    public interface PlainDdl {
        Result run(Source statement) throws SQLException;
    }

    public static Result run(Session session, Source source, PlainDdl postgres) throws SQLException {
        Optional<TableDdl> ddl = TableDdlParser.parse(source);
        if (ddl.isEmpty()) {
            return postgres.run(source);
        }
        return session.atomically(() -> new TableChange(session, ddl.get(), postgres).run(source));
    }
}
