-- case: tables
CREATE TABLE seat (hall int, number int, sold int);
SELECT create_distributed_table('seat', 'hall');
INSERT INTO seat SELECT i, i, i FROM generate_series(1, 12) i;
CREATE TABLE stage (hall int);
CREATE TABLE wish (name text);
CREATE FUNCTION is_seat(n int) RETURNS boolean LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM seat WHERE number = n)';
CREATE FUNCTION is_stage(n int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN EXISTS (SELECT FROM stage WHERE hall = n); END $$;

-- case: a type cannot read a sharded table
-- fails: 0A001 seat
CREATE DOMAIN seat_number AS int CHECK (is_seat(VALUE));
CREATE TYPE place AS (taken boolean);
CREATE FUNCTION to_place(n int) RETURNS place LANGUAGE sql AS 'SELECT is_seat(n)';
-- fails: 0A001 seat
CREATE CAST (int AS place) WITH FUNCTION to_place(int);
CREATE DOMAIN stage_number AS int CHECK (is_stage(VALUE));
-- fails: 0A001 stage
SELECT create_distributed_table('stage', 'hall');
-- fails: 0A001 seat
CREATE OR REPLACE FUNCTION is_stage(n int) RETURNS boolean LANGUAGE sql AS 'SELECT is_seat(n)';

-- case: nor can an operator in a check
CREATE OPERATOR @@@ (RIGHTARG = int, FUNCTION = is_seat);
-- fails: 0A001 seat
ALTER TABLE seat ADD CHECK (@@@ sold);

-- case: nor can dynamic SQL or the default of a domain, when nodes compute a column
CREATE FUNCTION size_of(name text) RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN EXECUTE 'SELECT count(*) FROM ' || name INTO n; RETURN n; END $$;
-- fails: 0A001 size_of
ALTER TABLE seat ALTER sold TYPE bigint USING size_of('seat');
-- fails: 0A001 size_of
ALTER TABLE seat ADD total int DEFAULT size_of('seat');
-- fails: 0A001 size_of
ALTER TABLE seat ADD CHECK (sold <= size_of('wish') + 20);
CREATE DOMAIN has_first AS boolean DEFAULT is_seat(1);
-- fails: 0A001 is_seat
ALTER TABLE seat ADD known has_first;

-- case: the default of a column's domain does not read one node's rows
CREATE TABLE ticket (hall int, known has_first);
SELECT create_distributed_table('ticket', 'hall');
-- fails: 0A001 seat
INSERT INTO ticket (hall) VALUES (1), (2), (3), (4);
-- fails: 0A001 seat
INSERT INTO ticket (hall) SELECT hall FROM seat;

-- case: a default with dynamic SQL is computed on home
ALTER TABLE seat ALTER number SET DEFAULT size_of('wish');
INSERT INTO seat (hall, sold) VALUES (1, 1) RETURNING number;
ALTER TABLE seat ALTER number SET DEFAULT size_of('seat');
-- fails: 0A001 seat
INSERT INTO seat (hall, sold) VALUES (1, 1);
ALTER TABLE seat ALTER number DROP DEFAULT;

-- case: a name with escapes hides no table
CREATE FUNCTION seats(int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM U&"s\0065at"); END $$;
SELECT hall, seats(number) FROM seat;

-- case: a conversion reads the clock once
ALTER TABLE seat ALTER sold TYPE timestamptz USING CASE WHEN sold > 6 THEN now() ELSE current_timestamp END;
SELECT count(DISTINCT sold) FROM seat;

-- case: the nodes follow a trigger of a local table
CREATE FUNCTION grant_wish() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('ALTER TABLE seat ADD %I int DEFAULT 3', NEW.name); RETURN NEW; END $$;
CREATE TRIGGER granted AFTER INSERT ON wish FOR EACH ROW EXECUTE FUNCTION grant_wish();
INSERT INTO wish VALUES ('legroom');
DO $$ BEGIN INSERT INTO wish VALUES ('cushions'); END $$;
SELECT sum(legroom), sum(cushions), (SELECT count(*) FROM wish) FROM seat;
CREATE TABLE guest AS SELECT generate_series(1, 12) AS id;
SELECT create_distributed_table('guest', 'id');
INSERT INTO wish SELECT 'row' || max(id) FROM guest;
SELECT sum(row12) FROM seat;

-- case: and those of other tables
CREATE TABLE plea (hall int NOT NULL, name text);
SELECT create_distributed_table('plea', 'hall'), create_reference_table('wish');
CREATE TRIGGER granted AFTER INSERT ON plea FOR EACH ROW EXECUTE FUNCTION grant_wish();
INSERT INTO plea VALUES (1, 'light'), (2, 'heat');
INSERT INTO wish VALUES ('air');
SELECT sum(light), sum(heat), sum(air) FROM seat;
