package io.shardfold.harness;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Collectors;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** The tables and queries of TPC-H. Using this class needs {@code io.trino.tpch:tpch} on the class path. */
public final class Tpch {
    public static final int QUERIES = 22;

    /** Shards the two large tables by order, and copies the others. */
    public static final String DISTRIBUTE = """
            SELECT create_reference_table('region'), create_reference_table('nation'), create_reference_table('part'),
                   create_reference_table('supplier'), create_reference_table('customer'),
                   create_reference_table('partsupp'),
                   create_distributed_table('orders', 'o_orderkey'), create_distributed_table('lineitem', 'l_orderkey')""";

    /** Also shards the customers and the parts, each by its own key. The foreign keys must be dropped first. */
    public static final String DISTRIBUTE_MORE = """
            SELECT create_reference_table('region'), create_reference_table('nation'), create_reference_table('supplier'),
              create_distributed_table('customer', 'c_custkey'),
              create_distributed_table('part', 'p_partkey'), create_distributed_table('partsupp', 'ps_partkey'),
              create_distributed_table('orders', 'o_orderkey'), create_distributed_table('lineitem', 'l_orderkey')""";

    private Tpch() {}

    public static void dropForeignKeys(Database database) throws SQLException {
        database.execute(database.rows("""
                SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
                FROM pg_constraint WHERE contype = 'f' AND connamespace = 'public'::regnamespace""").toArray(String[]::new));
    }

    /** Creates and fills the tables, with their keys and the view of query 15. The scale must be 0.01 or more. */
    public static void load(Connectable database, double scale) throws SQLException {
        try (Connection connection = database.connect()) {
            for (TpchTable<?> table : TpchTable.getTables()) {
                load(connection, table, scale);
            }
            Jdbc.execute(connection, text(Tpch.class, "tpch-keys.sql"), statements(15)[0]);
        } catch (IOException e) {
            throw new SQLException(e);
        }
    }

    /** One of the queries, counted from 1. */
    public static String query(int number) {
        String[] statements = statements(number);
        return statements[statements.length - 1];
    }

    private static String[] statements(int number) {
        return text(TpchTable.class, "queries/q" + number + ".sql")
                .replaceAll("--.*", "")
                .strip()
                .split(";");
    }

    private static void load(Connection connection, TpchTable<?> table, double scale) throws SQLException, IOException {
        String columns = table.getColumns().stream()
                .map(column -> column.getColumnName() + " " + typeOf(column) + " NOT NULL")
                .collect(Collectors.joining(", "));
        Jdbc.execute(connection, "CREATE TABLE %s (%s)".formatted(table.getTableName(), columns));
        String copy = "COPY %s FROM STDIN (DELIMITER '|')".formatted(table.getTableName());
        try (Writer rows = new OutputStreamWriter(
                new PGCopyOutputStream(connection.unwrap(PGConnection.class), copy), StandardCharsets.UTF_8)) {
            for (TpchEntity row : table.createGenerator(scale, 1, 1)) {
                String line = row.toLine();
                rows.append(line, 0, line.lastIndexOf('|')).append('\n');
            }
        }
    }

    private static String typeOf(TpchColumn<?> column) {
        return switch (column.getType().getBase()) {
            case IDENTIFIER -> "bigint";
            case INTEGER -> "int";
            case DATE -> "date";
            case DOUBLE -> "numeric(15, 2)";
            case VARCHAR -> "text";
        };
    }

    static String text(Class<?> beside, String name) {
        try (InputStream bytes = Objects.requireNonNull(beside.getResourceAsStream(name), name)) {
            return new String(bytes.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
