-- The consistency conditions of clause 3.3.2, in order. Each query counts the rows that break one.

-- 1. A warehouse has taken what its districts have.
SELECT count(*) FROM warehouse LEFT JOIN (SELECT d_w_id, sum(d_ytd) AS taken FROM district GROUP BY 1) d ON d_w_id = w_id
WHERE w_ytd IS DISTINCT FROM taken;

-- 2. A district's next order follows its last, and its last new one if there is any.
SELECT count(*) FROM district
WHERE d_next_o_id - 1 IS DISTINCT FROM (SELECT max(o_id) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)
   OR d_next_o_id - 1 <> (SELECT max(no_o_id) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id);

-- 3. Its new orders have no gap.
SELECT count(*) FROM (
    SELECT 1 FROM new_order GROUP BY no_w_id, no_d_id HAVING max(no_o_id) - min(no_o_id) + 1 <> count(*)) gaps;

-- 4. It has as many lines as its orders say.
SELECT count(*) FROM (SELECT o_w_id, o_d_id, sum(o_ol_cnt) AS said FROM orders GROUP BY 1, 2) o
LEFT JOIN (SELECT ol_w_id, ol_d_id, count(*) AS lines FROM order_line GROUP BY 1, 2) l ON ol_w_id = o_w_id AND ol_d_id = o_d_id
WHERE said IS DISTINCT FROM lines;

-- 5. An order is new exactly if it has no carrier.
SELECT count(*) FROM orders LEFT JOIN new_order ON no_w_id = o_w_id AND no_d_id = o_d_id AND no_o_id = o_id
WHERE (o_carrier_id IS NULL) = (no_o_id IS NULL);

-- 6. It has as many lines as it says.
SELECT count(*) FROM orders
WHERE o_ol_cnt <> (SELECT count(*) FROM order_line WHERE ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id);

-- 7. Its lines are delivered exactly if it has a carrier.
SELECT count(*) FROM orders JOIN order_line ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
WHERE (o_carrier_id IS NULL) <> (ol_delivery_d IS NULL);

-- 8. A warehouse has taken what the history says.
SELECT count(*) FROM warehouse LEFT JOIN (SELECT h_w_id, sum(h_amount) AS paid FROM history GROUP BY 1) h ON h_w_id = w_id
WHERE w_ytd IS DISTINCT FROM paid;

-- 9. So has a district.
SELECT count(*) FROM district
LEFT JOIN (SELECT h_w_id, h_d_id, sum(h_amount) AS paid FROM history GROUP BY 1, 2) h ON h_w_id = d_w_id AND h_d_id = d_id
WHERE d_ytd IS DISTINCT FROM paid;

-- 10. A customer owes what was delivered, less what the history says was paid.
SELECT count(*) FROM customer
LEFT JOIN (SELECT h_c_w_id, h_c_d_id, h_c_id, sum(h_amount) AS paid FROM history GROUP BY 1, 2, 3) h
    ON h_c_w_id = c_w_id AND h_c_d_id = c_d_id AND h_c_id = c_id
WHERE c_balance + paid IS DISTINCT FROM (
    SELECT coalesce(sum(ol_amount), 0) FROM orders JOIN order_line ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
    WHERE o_w_id = c_w_id AND o_d_id = c_d_id AND o_c_id = c_id AND ol_delivery_d IS NOT NULL);

-- 11. The orders that are not new are those that were delivered at first. The specification leaves out later deliveries.
SELECT count(*) FROM district
WHERE (SELECT count(*) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)
    - (SELECT count(*) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id)
   <> (SELECT count(*) * 7 / 10 + sum(c_delivery_cnt) FROM customer WHERE c_w_id = d_w_id AND c_d_id = d_id);

-- 12. A customer's balance and payments add up to what was delivered.
SELECT count(*) FROM customer
WHERE c_balance + c_ytd_payment <> (
    SELECT coalesce(sum(ol_amount), 0) FROM orders JOIN order_line ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
    WHERE o_w_id = c_w_id AND o_d_id = c_d_id AND o_c_id = c_id AND ol_delivery_d IS NOT NULL);
