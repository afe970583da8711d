package io.shardfold.bench;

import io.shardfold.harness.Tpcc;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A client of TPC-C, which runs the five transactions of clause 2 without a pause. Equal seeds give equal work. */
final class TpccTerminal {
    enum Transaction {
        NEW_ORDER("New-Order", 45),
        PAYMENT("Payment", 43),
        ORDER_STATUS("Order-Status", 4),
        DELIVERY("Delivery", 4),
        STOCK_LEVEL("Stock-Level", 4);

        final String title;
        private final int percent;

        Transaction(String title, int percent) {
            this.title = title;
            this.percent = percent;
        }
    }

    private record Line(int supplier, int item, int quantity) {}

    private final Tpcc size;
    private final Connection connection;
    private final SplittableRandom random;

    TpccTerminal(Tpcc size, Connection connection, long seed) throws SQLException {
        this.size = size;
        this.connection = connection;
        this.random = new SplittableRandom(seed);
        connection.setAutoCommit(false);
    }

    /** Runs one transaction of the mix at this warehouse, and says which. */
    Transaction runNext(int warehouse) throws SQLException {
        Transaction transaction = drawTransaction();
        int district = between(1, Tpcc.DISTRICTS);
        switch (transaction) {
            case NEW_ORDER -> newOrder(warehouse, district);
            case PAYMENT -> payment(warehouse, district);
            case ORDER_STATUS -> orderStatus(warehouse, district);
            case DELIVERY -> delivery(warehouse);
            case STOCK_LEVEL -> stockLevel(warehouse, district);
        }
        connection.commit();
        return transaction;
    }

    private void newOrder(int warehouse, int district) throws SQLException {
        int customer = skewed(1023, 1, size.customers());
        List<Line> lines = drawLines(warehouse);
        row("""
                SELECT c_discount, c_last, c_credit, w_tax FROM customer JOIN warehouse ON w_id = c_w_id
                WHERE c_w_id = ? AND c_d_id = ? AND c_id = ?""", warehouse, district, customer);
        Object order = row("""
                UPDATE district SET d_next_o_id = d_next_o_id + 1 WHERE d_w_id = ? AND d_id = ?
                RETURNING d_next_o_id - 1, d_tax""", warehouse, district).get(0);
        int allLocal = lines.stream().allMatch(line -> line.supplier() == warehouse) ? 1 : 0;
        write(
                "INSERT INTO orders VALUES (?, ?, ?, ?, ?, NULL, ?, ?)",
                order,
                district,
                warehouse,
                customer,
                now(),
                lines.size(),
                allLocal);
        write("INSERT INTO new_order VALUES (?, ?, ?)", order, district, warehouse);
        String takeStock = String.format(Locale.ROOT, """
                UPDATE stock SET s_quantity = s_quantity - ? + CASE WHEN s_quantity >= ? + 10 THEN 0 ELSE 91 END,
                    s_ytd = s_ytd + ?, s_order_cnt = s_order_cnt + 1, s_remote_cnt = s_remote_cnt + ?
                WHERE s_w_id = ? AND s_i_id = ? RETURNING s_dist_%02d, s_quantity, s_data""", district);
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO order_line VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)")) {
            int number = 0;
            for (Line line : lines) {
                List<List<Object>> item = rows("SELECT i_price, i_name, i_data FROM item WHERE i_id = ?", line.item());
                if (item.isEmpty()) {
                    connection.rollback();
                    return;
                }
                int quantity = line.quantity();
                int remote = line.supplier() == warehouse ? 0 : 1;
                Object info = row(takeStock, quantity, quantity, quantity, remote, line.supplier(), line.item())
                        .get(0);
                BigDecimal amount = ((BigDecimal) item.get(0).get(0)).multiply(BigDecimal.valueOf(quantity));
                bind(
                        insert,
                        order,
                        district,
                        warehouse,
                        ++number,
                        line.item(),
                        line.supplier(),
                        quantity,
                        amount,
                        info);
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    /** They are sorted, so that clients cannot deadlock. One order in a hundred ends with an item that does not exist. */
    private List<Line> drawLines(int warehouse) {
        List<Line> lines = new ArrayList<>(Stream.generate(() -> new Line(
                        chance(1) ? otherThan(warehouse) : warehouse, skewed(8191, 1, size.items()), between(1, 10)))
                .limit(between(5, 15))
                .toList());
        lines.sort(Comparator.comparingInt(Line::supplier).thenComparingInt(Line::item));
        if (chance(1)) {
            lines.set(lines.size() - 1, new Line(warehouse, size.items() + 1, 1));
        }
        return lines;
    }

    private void payment(int warehouse, int district) throws SQLException {
        BigDecimal amount = BigDecimal.valueOf(between(100, 500_000), 2);
        boolean remote = chance(15);
        int ownWarehouse = remote ? otherThan(warehouse) : warehouse;
        int ownDistrict = remote ? between(1, Tpcc.DISTRICTS) : district;
        Object warehouseName = row("""
                UPDATE warehouse SET w_ytd = w_ytd + ? WHERE w_id = ?
                RETURNING w_name, w_street_1, w_street_2, w_city, w_state, w_zip""", amount, warehouse).get(0);
        Object districtName = row("""
                UPDATE district SET d_ytd = d_ytd + ? WHERE d_w_id = ? AND d_id = ?
                RETURNING d_name, d_street_1, d_street_2, d_city, d_state, d_zip""", amount, warehouse, district).get(0);
        Object customer = findCustomer(ownWarehouse, ownDistrict);
        String note = "%s %s %s %s %s %s|".formatted(customer, ownDistrict, ownWarehouse, district, warehouse, amount);
        row("""
                UPDATE customer SET c_balance = c_balance - ?, c_ytd_payment = c_ytd_payment + ?, c_payment_cnt = c_payment_cnt + 1,
                    c_data = CASE c_credit WHEN 'BC' THEN left(? || c_data, 500) ELSE c_data END
                WHERE c_w_id = ? AND c_d_id = ? AND c_id = ?
                RETURNING c_first, c_middle, c_last, c_street_1, c_street_2, c_city, c_state, c_zip, c_phone, c_since,
                    c_credit, c_credit_lim, c_discount, c_balance, CASE c_credit WHEN 'BC' THEN left(c_data, 200) END""", amount, amount, note, ownWarehouse, ownDistrict, customer);
        write(
                "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                customer,
                ownDistrict,
                ownWarehouse,
                district,
                warehouse,
                now(),
                amount,
                warehouseName + "    " + districtName);
    }

    private void orderStatus(int warehouse, int district) throws SQLException {
        Object customer = findCustomer(warehouse, district);
        row(
                "SELECT c_balance, c_first, c_middle, c_last FROM customer WHERE c_w_id = ? AND c_d_id = ? AND c_id = ?",
                warehouse,
                district,
                customer);
        Object order = row("""
                SELECT o_id, o_entry_d, o_carrier_id FROM orders WHERE o_w_id = ? AND o_d_id = ? AND o_c_id = ?
                ORDER BY o_id DESC LIMIT 1""", warehouse, district, customer).get(0);
        rows("""
                SELECT ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d FROM order_line
                WHERE ol_w_id = ? AND ol_d_id = ? AND ol_o_id = ?""", warehouse, district, order);
    }

    private void delivery(int warehouse) throws SQLException {
        int carrier = between(1, 10);
        for (int district = 1; district <= Tpcc.DISTRICTS; district++) {
            List<List<Object>> oldest = rows(
                    "SELECT no_o_id FROM new_order WHERE no_w_id = ? AND no_d_id = ? ORDER BY no_o_id LIMIT 1 FOR UPDATE",
                    warehouse,
                    district);
            if (!oldest.isEmpty()) {
                deliver(warehouse, district, oldest.get(0).get(0), carrier);
            }
        }
    }

    private void deliver(int warehouse, int district, Object order, int carrier) throws SQLException {
        write("DELETE FROM new_order WHERE no_w_id = ? AND no_d_id = ? AND no_o_id = ?", warehouse, district, order);
        Object customer = row(
                        "UPDATE orders SET o_carrier_id = ? WHERE o_w_id = ? AND o_d_id = ? AND o_id = ? RETURNING o_c_id",
                        carrier,
                        warehouse,
                        district,
                        order)
                .get(0);
        BigDecimal total = rows(
                        "UPDATE order_line SET ol_delivery_d = ? WHERE ol_w_id = ? AND ol_d_id = ? AND ol_o_id = ? RETURNING ol_amount",
                        now(),
                        warehouse,
                        district,
                        order)
                .stream()
                .map(line -> (BigDecimal) line.get(0))
                .reduce(BigDecimal.ZERO, BigDecimal::add);
        write("""
                UPDATE customer SET c_balance = c_balance + ?, c_delivery_cnt = c_delivery_cnt + 1
                WHERE c_w_id = ? AND c_d_id = ? AND c_id = ?""", total, warehouse, district, customer);
    }

    private void stockLevel(int warehouse, int district) throws SQLException {
        Object next = row("SELECT d_next_o_id FROM district WHERE d_w_id = ? AND d_id = ?", warehouse, district)
                .get(0);
        row("""
                SELECT count(DISTINCT s_i_id) FROM order_line JOIN stock ON s_w_id = ol_w_id AND s_i_id = ol_i_id
                WHERE ol_w_id = ? AND ol_d_id = ? AND ol_o_id >= ? - 20 AND ol_o_id < ? AND s_quantity < ?""", warehouse, district, next, next, between(10, 20));
    }

    /** Six in ten customers give a last name, which means the middle one of those who have it. */
    private Object findCustomer(int warehouse, int district) throws SQLException {
        if (!chance(60)) {
            return skewed(1023, 1, size.customers());
        }
        List<List<Object>> namesakes = rows(
                "SELECT c_id FROM customer WHERE c_w_id = ? AND c_d_id = ? AND c_last = ? ORDER BY c_first",
                warehouse,
                district,
                Tpcc.surname(skewed(255, 0, size.surnames() - 1)));
        return namesakes.get((namesakes.size() - 1) / 2).get(0);
    }

    private Transaction drawTransaction() {
        int left = random.nextInt(100);
        for (Transaction transaction : Transaction.values()) {
            left -= transaction.percent;
            if (left < 0) {
                return transaction;
            }
        }
        throw new IllegalStateException("the mix does not add up to 100");
    }

    private int otherThan(int warehouse) {
        return size.warehouses() == 1
                ? warehouse
                : (warehouse + random.nextInt(size.warehouses() - 1)) % size.warehouses() + 1;
    }

    /** The specification's NURand. */
    private int skewed(int mask, int low, int high) {
        return (between(0, mask) | between(low, high)) % (high - low + 1) + low;
    }

    private int between(int low, int high) {
        return random.nextInt(low, high + 1);
    }

    private boolean chance(int percent) {
        return random.nextInt(100) < percent;
    }

    private static LocalDateTime now() {
        return LocalDateTime.now(ZoneOffset.UTC);
    }

    private void write(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            requireOne(statement.executeUpdate(), sql);
        }
    }

    private List<Object> row(String sql, Object... parameters) throws SQLException {
        List<List<Object>> rows = rows(sql, parameters);
        requireOne(rows.size(), sql);
        return rows.get(0);
    }

    private List<List<Object>> rows(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            ResultSet result = statement.executeQuery();
            int columns = result.getMetaData().getColumnCount();
            List<List<Object>> rows = new ArrayList<>();
            while (result.next()) {
                List<Object> row = new ArrayList<>(columns);
                for (int column = 1; column <= columns; column++) {
                    row.add(result.getObject(column));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    private static void bind(PreparedStatement statement, Object... parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
    }

    private static void requireOne(int rows, String sql) throws SQLException {
        if (rows != 1) {
            throw new SQLException(rows + " rows for " + sql);
        }
    }
}
