-- The nodes compute new values for their own rows, and must not each put in what only they see.
CREATE TABLE parcel (id int, a int, b int, c int);
SELECT create_distributed_table('parcel', 'id');
INSERT INTO parcel SELECT n, n, n, n FROM generate_series(1, 20) n;

-- case: statement-time-in-a-conversion
ALTER TABLE parcel ALTER a TYPE timestamptz USING statement_timestamp(),
    ALTER b TYPE timestamptz USING greatest(pg_catalog.statement_timestamp(), now());
SELECT count(DISTINCT a), count(DISTINCT b), bool_and(a > now() - interval '1 hour') FROM parcel;

-- case: the-literal-now-in-a-conversion
ALTER TABLE parcel ALTER c TYPE timestamp USING 'now'::timestamp;
SELECT count(DISTINCT c) FROM parcel;

-- case: a-volatile-default-that-reads-the-clock
ALTER TABLE parcel ADD d timestamptz DEFAULT now() + 0 * random() * interval '1 s',
    ADD e timestamptz DEFAULT statement_timestamp() + 0 * random() * interval '1 s';
SELECT count(DISTINCT d), count(DISTINCT e) FROM parcel;

-- case: what-only-home-can-answer
CREATE SEQUENCE ticket;
-- fails: 0A001 nextval UPDATE
ALTER TABLE parcel ALTER a TYPE bigint USING nextval('ticket');
-- fails: 0A001 pg_backend_pid
ALTER TABLE parcel ALTER a TYPE int USING pg_backend_pid();
-- fails: 0A001 nextval
ALTER TABLE parcel ADD f bigint DEFAULT nextval('ticket') + nextval('ticket');
-- fails: 0A001 txid_current
ALTER TABLE parcel ADD f text DEFAULT txid_current() || ':' || random();

-- case: one-draw-and-a-column-named-like-a-function
ALTER TABLE parcel ADD version text DEFAULT '0' || nextval('ticket');
ALTER TABLE parcel ALTER version TYPE int USING version::int;
SELECT min(version), max(version) FROM parcel;
