package io.shardfold.bench;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** COPY in both directions. ShardingSphere-JDBC offers no CopyManager, so it sits this one out. */
final class CopySection {
    private static final int ROWS = 50_000;

    private interface Copy {
        long rows(CopyManager manager) throws SQLException, IOException;
    }

    private CopySection() {}

    static Table measure(Contenders contenders, Race race) throws SQLException {
        SplittableRandom random = new SplittableRandom(1);
        byte[] text = IntStream.range(0, ROWS)
                .mapToObj(seq -> Workload.user(random) + "\t" + seq + "\t1\t100\n")
                .collect(Collectors.joining())
                .getBytes(StandardCharsets.UTF_8);
        Map<String, Copy> copies = new LinkedHashMap<>();
        copies.put("COPY FROM", manager -> manager.copyIn("COPY visits FROM STDIN", new ByteArrayInputStream(text)));
        copies.put("COPY TO", manager -> manager.copyOut("COPY events TO STDOUT", OutputStream.nullOutputStream()));

        Table table = new Table(
                "COPY",
                "Rows a second in the text format, with one client and two nodes.",
                "Direction",
                "pgjdbc",
                "Shardfold",
                "Ratio");
        try (Connection plain = contenders.sources().get(0).getConnection();
                Connection shardfold = contenders.sources().get(1).getConnection()) {
            for (Map.Entry<String, Copy> copy : copies.entrySet()) {
                long rows = run(copy.getValue(), plain);
                if (run(copy.getValue(), shardfold) != rows) {
                    throw new SQLException(copy.getKey() + " moved another number of rows than on one server");
                }
                double[] rates =
                        race.rates((connection, unused) -> run(copy.getValue(), connection), List.of(plain, shardfold));
                table.add(
                        copy.getKey(),
                        Table.number(rates[0] * rows),
                        Table.number(rates[1] * rows),
                        Table.number(rates[1] / rates[0]));
            }
        }
        return table;
    }

    private static long run(Copy copy, Connection connection) throws SQLException {
        try {
            return copy.rows(connection.unwrap(PGConnection.class).getCopyAPI());
        } catch (IOException e) {
            throw new SQLException(e);
        }
    }
}
