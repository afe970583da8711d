package io.shardfold.internal.admin;

import io.shardfold.internal.connection.SessionNames;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of the view {@code shardfold.activity}. Each server hides from the session's role what it always would. */
final class ActivityReport {
    private static final String QUERY =
            SqlFile.read(ActivityReport.class, "activity.sql").replace("{names}", SessionNames.QUERY);

    private ActivityReport() {}

    static boolean isReadBy(Source source) {
        return source.mentions("activity")
                && source.uses().relations().stream()
                        .anyMatch(relation -> "shardfold".equals(relation.schema())
                                && relation.name().equals("activity"));
    }

    static List<List<?>> rows(StatementContext context) throws SQLException {
        List<Node> servers = new ArrayList<>(List.of(Node.HOME));
        servers.addAll(context.map().nodesAndStandbys());
        return new EveryServer(context)
                .run(
                        servers,
                        (server, connection) -> Rows.query(
                                connection,
                                QUERY,
                                ActivityReport::texts,
                                server.id(),
                                server.standby() ? server.address() : null,
                                server.isHome()));
    }

    private static List<?> texts(ResultSet row) throws SQLException {
        List<@Nullable String> values = new ArrayList<>();
        for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
            values.add(row.getString(column));
        }
        return values;
    }
}
