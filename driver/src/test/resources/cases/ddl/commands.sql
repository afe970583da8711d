-- Utility statements other than CREATE, ALTER and DROP of the schema's objects.
CREATE TABLE ticket (desk int NOT NULL, id serial, topic text);
SELECT create_distributed_table('ticket', 'desk');
INSERT INTO ticket (desk, topic) SELECT n % 8, 'topic ' || n % 20 FROM generate_series(1, 32) n;
CREATE TABLE memo (topic text);

-- case: indexes-built-concurrently
CREATE INDEX CONCURRENTLY ticket_by_topic ON ticket (topic);
CREATE INDEX CONCURRENTLY IF NOT EXISTS ticket_by_topic ON ticket (topic);
CREATE INDEX CONCURRENTLY ON memo (topic);
-- fails: 23505
CREATE UNIQUE INDEX CONCURRENTLY one_each ON ticket (desk);
-- fails: 23505
CREATE UNIQUE INDEX CONCURRENTLY one_each ON ticket (topic);
CREATE UNIQUE INDEX CONCURRENTLY one_each ON ticket (id);
INSERT INTO ticket VALUES (5, 1);
DROP INDEX CONCURRENTLY one_each;
INSERT INTO ticket VALUES (5, 1);
BEGIN;
CREATE INDEX CONCURRENTLY ON ticket (id);
ROLLBACK;

-- case: upkeep
VACUUM (ANALYZE) ticket (topic), memo;
VACUUM FULL ticket;
ANALYZE memo;
REINDEX INDEX ticket_by_topic;
REINDEX TABLE CONCURRENTLY ticket;
CLUSTER ticket USING ticket_by_topic;
VACUUM nonesuch;
BEGIN;
ANALYZE ticket;
LOCK memo, ONLY ticket IN SHARE MODE NOWAIT;
VACUUM ticket;
ROLLBACK;
LOCK ticket;


-- case: upkeep-begins-no-transaction
SET default_transaction_isolation = 'repeatable read';
VACUUM ticket;
CREATE INDEX CONCURRENTLY ON ticket (desk);
RESET default_transaction_isolation;

-- case: statements-for-home-alone
-- nodes: 0
COMMENT ON TABLE ticket IS 'open questions';
SELECT obj_description('ticket'::regclass);
LISTEN desk;
NOTIFY desk;
SHOW work_mem;
PREPARE memos AS SELECT count(*) FROM memo;
EXECUTE memos;

-- case: roles-and-grants
CREATE ROLE desk_staff;
CREATE ROLE "desk; temp" IN ROLE desk_staff;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO desk_staff;
SET ROLE "desk; temp";
SELECT count(*) FROM ticket;
DELETE FROM ticket;
RESET ROLE;
REVOKE desk_staff FROM "desk; temp";
GRANT SELECT (desk) ON ticket TO "desk; temp";
SET ROLE "desk; temp";
SELECT sum(desk) FROM ticket;
SELECT count(topic) FROM ticket;
RESET ROLE;
ALTER TABLE ticket OWNER TO desk_staff;
REASSIGN OWNED BY desk_staff TO CURRENT_USER;
DROP OWNED BY "desk; temp", desk_staff;
DROP ROLE "desk; temp";

-- case: truncate-restarts-the-sequence
TRUNCATE ticket, memo RESTART IDENTITY;
INSERT INTO ticket (desk) VALUES (1), (2), (3) RETURNING id;
SELECT count(*) FROM ticket;

-- case: upkeep-opens-no-transaction-at-any-isolation-level
CREATE TABLE shelf (aisle int, label text);
SELECT create_distributed_table('shelf', 'aisle');
INSERT INTO shelf SELECT i, 'no. ' || i FROM generate_series(1, 9) i;
SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ;
VACUUM shelf;
CREATE INDEX CONCURRENTLY shelf_label ON shelf (label);
REINDEX INDEX CONCURRENTLY shelf_label;
DROP INDEX CONCURRENTLY shelf_label;
CREATE UNIQUE INDEX CONCURRENTLY shelf_label ON shelf (label);
INSERT INTO shelf VALUES (2, 'no. 1');
RESET default_transaction_isolation;
