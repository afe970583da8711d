-- case: tables
CREATE TABLE readings (sensor int, value int);
SELECT create_distributed_table('readings', 'sensor');
INSERT INTO readings SELECT i, i FROM generate_series(1, 6) i;
CREATE TABLE fields (name text PRIMARY KEY);
SELECT create_reference_table('fields');
CREATE TABLE journal (entry text);
CREATE FUNCTION add_field(field text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN INSERT INTO fields VALUES (field); EXECUTE format('ALTER TABLE readings ADD %I int DEFAULT 7', field); RETURN field; END $$;

-- case: a write to a local table takes its function's changes to the nodes, once
INSERT INTO journal SELECT add_field('extra');
SELECT sensor, extra, name FROM readings, fields ORDER BY sensor;
SELECT * FROM journal;

-- case: a write to another table does so too
CREATE FUNCTION widen() RETURNS int LANGUAGE plpgsql AS $$ BEGIN ALTER TABLE readings ADD spare int; RETURN 1; END $$;
INSERT INTO fields VALUES (widen());
SELECT count(spare), count(*) FROM readings, fields;
