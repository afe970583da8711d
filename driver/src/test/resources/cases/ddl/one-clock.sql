-- The nodes compute new values for their own rows, and all rows must see the same time.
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
