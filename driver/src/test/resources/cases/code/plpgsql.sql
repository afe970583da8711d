-- The statements of PL/pgSQL, in code that the driver runs because it reads all nodes.
CREATE TABLE bird (flock int NOT NULL, id int NOT NULL, name varchar(8), grams numeric(6,1), PRIMARY KEY (flock, id));
SELECT create_distributed_table('bird', 'flock');
INSERT INTO bird SELECT n % 6, n, 'b' || n, n * 1.5 FROM generate_series(1, 24) n;
CREATE TABLE diary (n serial, entry text);
CREATE TYPE ring AS (colour text, numbers int[]);
CREATE DOMAIN weight AS numeric CHECK (VALUE > 0);

-- case: variables-take-their-declared-types
CREATE FUNCTION typed() RETURNS text LANGUAGE plpgsql AS $$
<<top>>
DECLARE
  total bird.grams%TYPE := (SELECT avg(grams) / 7 FROM bird);
  whole int NOT NULL DEFAULT total;
  same whole%TYPE := '12';
  row bird%ROWTYPE;
  other ALIAS FOR whole;
  r ring := ROW('red "x", \y', '{1,2}');
  day CONSTANT date := '2020-02-28';
  doc jsonb := '{"a": [1]}';
  pad char(4) := 'x';
BEGIN
  DECLARE whole text := 'inner';
  BEGIN
    top.whole := length(whole) + other;
  END;
  row.name = 42;
  r.numbers[4] := same;
  r.numbers[1:2] := ARRAY[8, 9];
  doc['a'][1] := to_jsonb(day + 2);
  RETURN concat_ws('|', total, whole, row, r, r.colour, doc, pad, row IS NULL, pg_typeof(total));
END $$;
SELECT typed();
DO $$ DECLARE short varchar(2); BEGIN short := (SELECT max(name) || 'xx' FROM bird); END $$;
DO $$ DECLARE w weight := 1; BEGIN w := -(SELECT count(*) FROM bird); END $$;
DO $$ DECLARE n int NOT NULL := 1; BEGIN SELECT max(id) INTO n FROM bird WHERE id < 0; END $$;
DO $$ DECLARE n smallint; BEGIN n := (SELECT sum(id) * 1000 FROM bird); END $$;
DO $$ DECLARE r record; BEGIN PERFORM FROM bird; RAISE '%', r.id; END $$;
DO $$ DECLARE id int := 1; BEGIN PERFORM FROM bird WHERE id = 3; END $$;
DO $$ DECLARE n CONSTANT int := 1; BEGIN INSERT INTO bird VALUES (1, 99); n := 2; END $$;
DO $$ BEGIN PERFORM FROM bird; IF THEN; END $$;

-- case: loops-and-jumps
CREATE FUNCTION walked() RETURNS text LANGUAGE plpgsql AS $$
DECLARE path text := ''; r record; a int; b text; line int[];
BEGIN
  <<birds>>
  FOR r IN SELECT * FROM bird ORDER BY id LOOP
    CONTINUE WHEN r.id % 2 = 0;
    FOR i IN REVERSE 9..1 BY 4 LOOP
      CONTINUE birds WHEN i < r.id;
      EXIT birds WHEN r.id > 5;
      path := path || r.name || ':' || i || ' ';
    END LOOP;
  END LOOP birds;
  FOR a, b IN EXECUTE 'SELECT id, name FROM bird WHERE id > $1 ORDER BY 1' USING 22 LOOP
    path := path || a || b;
  END LOOP;
  WHILE a > 21 LOOP
    a := a - 1;
    CASE a WHEN 23, 22 THEN path := path || 'c'; ELSE path := path || 'e'; END CASE;
  END LOOP;
  FOREACH line SLICE 1 IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP
    FOREACH a IN ARRAY line LOOP
      IF a = 1 THEN path := path || 'one'; ELSIF a = 2 THEN NULL; ELSE path := path || a; END IF;
    END LOOP;
  END LOOP;
  <<skipped>> BEGIN EXIT skipped; path := 'wrong'; END;
  FOR i IN 1..0 LOOP path := 'wrong'; END LOOP;
  RETURN path || FOUND;
END $$;
SELECT walked();
DO $$ BEGIN CASE WHEN (SELECT count(*) FROM bird) < 0 THEN NULL; END CASE; END $$;
CREATE FUNCTION silent() RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM bird; END $$;
SELECT silent();

-- case: into-found-and-row-count
CREATE FUNCTION counted() RETURNS text LANGUAGE plpgsql AS $$
DECLARE r record; b bird; n bigint; seen text;
BEGIN
  SELECT name, grams * 2 AS twice INTO r FROM bird ORDER BY id DESC;
  seen := concat(FOUND, to_jsonb(r), r.twice);
  SELECT * INTO b FROM bird WHERE id < 0;
  seen := concat(seen, FOUND, b IS NULL);
  UPDATE bird SET grams = grams WHERE id > 20;
  GET DIAGNOSTICS n = ROW_COUNT;
  INSERT INTO bird VALUES (3, 30, 'new') RETURNING * INTO STRICT b;
  b.id := 31;
  INSERT INTO bird VALUES (b.*);
  EXECUTE 'DELETE FROM bird WHERE id >= 30; SELECT count(*) FROM bird' INTO r;
  RETURN concat_ws(' ', seen, n, b, r.count, FOUND);
END $$;
SELECT counted();
DO $$ DECLARE n int; BEGIN SELECT id INTO STRICT n FROM bird; END $$;
DO $$ DECLARE n int; BEGIN SELECT id INTO STRICT n FROM bird WHERE id < 0; END $$;
DO $$ DECLARE n int; BEGIN UPDATE bird SET grams = 0 RETURNING id INTO n; END $$;
DO $$ BEGIN SELECT id FROM bird; END $$;
DO $$ DECLARE n int := id FROM bird; BEGIN END $$;
DO $$ BEGIN EXECUTE (SELECT NULL::text FROM bird LIMIT 1); END $$;
SELECT sum(grams) FROM bird;

-- case: handlers-undo-their-block-and-read-the-error
CREATE FUNCTION handled(what text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE step int := 0; detail text; rule text; hint text;
BEGIN
  BEGIN
    UPDATE bird SET name = 'gone';
    INSERT INTO diary (entry) VALUES (what);
    step := 1;
    CASE what
      WHEN 'twin' THEN INSERT INTO bird VALUES (1, 1);
      WHEN 'raise' THEN RAISE 'only % of %%, %', step, NULL USING ERRCODE = '22012', HINT = 'h' || step, CONSTRAINT = 'c';
      WHEN 'named' THEN RAISE no_data_found;
      WHEN 'assert' THEN ASSERT step = 2, 'step';
      ELSE PERFORM 1 / (id - 7) FROM bird;
    END CASE;
  EXCEPTION
    WHEN integrity_constraint_violation OR SQLSTATE '22012' THEN
      GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, rule = CONSTRAINT_NAME, hint = PG_EXCEPTION_HINT;
      RETURN concat_ws('|', step, SQLSTATE, SQLERRM, detail, rule, hint, (SELECT min(name) FROM bird));
    WHEN OTHERS THEN
      RAISE;
  END;
END $$;
SELECT handled('twin');
SELECT handled('raise');
SELECT handled('divide');
SELECT handled('named');
SELECT handled('assert');
BEGIN;
SELECT handled('twin'), handled('divide');
SELECT count(*), (SELECT count(*) FROM diary) FROM bird WHERE name = 'gone';
COMMIT;

-- case: no-handler-swallows-a-refusal
-- fails: 0A001
-- plain: nothing
DO $$ BEGIN ALTER TABLE bird ADD EXCLUDE (id WITH =); EXCEPTION WHEN OTHERS THEN NULL; END $$;

-- case: cursors
CREATE FUNCTION scrolled() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  heavy CURSOR (floor numeric, most int) FOR SELECT id FROM bird WHERE grams > floor ORDER BY id LIMIT most;
  any_rows refcursor; n int; seen text := '';
BEGIN
  FOR r IN heavy(most := 2, floor := 30) LOOP seen := seen || r.id; END LOOP;
  OPEN heavy(33, 9);
  LOOP
    FETCH heavy INTO n;
    EXIT WHEN NOT FOUND;
    seen := seen || ' ' || n;
  END LOOP;
  CLOSE heavy;
  OPEN any_rows SCROLL FOR EXECUTE 'SELECT id FROM bird ORDER BY id';
  MOVE FORWARD 5 IN any_rows;
  FETCH RELATIVE -2 FROM any_rows INTO n;
  seen := seen || ' ' || n;
  FETCH LAST FROM any_rows INTO n;
  RETURN seen || ' ' || n;
END $$;
SELECT scrolled();

-- case: procedures-commit-and-give-outputs
CREATE PROCEDURE weigh(OUT total numeric, INOUT calls int, unit text DEFAULT 'g') LANGUAGE plpgsql AS $$
BEGIN
  SELECT sum(grams) INTO total FROM bird;
  calls := calls + 1;
END $$;
CREATE PROCEDURE note(entry text) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO diary (entry) VALUES (entry); COMMIT; END $$;
CREATE PROCEDURE feed() LANGUAGE plpgsql AS $$
DECLARE t numeric; c int := 0; r record;
BEGIN
  FOR r IN SELECT id FROM bird WHERE id < 4 ORDER BY id LOOP
    UPDATE bird SET grams = grams + 1 WHERE id = r.id;
    IF r.id = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
    CALL weigh(calls => c, total => t);
    CALL note(t || ' after ' || c);
  END LOOP;
  DELETE FROM bird;
  RAISE 'stop';
END $$;
CALL weigh(NULL, 4);
CALL feed();
SELECT entry FROM diary ORDER BY n;
BEGIN;
CALL feed();
ROLLBACK;
SELECT sum(grams) FROM bird;

-- case: a-routines-settings-last-as-long-as-it-runs
CREATE FUNCTION in_tokyo() RETURNS text LANGUAGE plpgsql SET TimeZone = 'Asia/Tokyo' SET app.note = 'a=b' AS $$
BEGIN
  RETURN (SELECT max((timestamptz '2020-01-01 UTC' + id * interval '1 hour')::text || current_setting('app.note')) FROM bird);
END $$;
BEGIN;
SELECT in_tokyo();
SELECT max((timestamptz '2020-01-01 UTC' + id * interval '1 hour')::text) FROM bird;
COMMIT;

-- case: ddl-runs-statement-by-statement
DO $$
DECLARE floor int := 20;
BEGIN
  CREATE TEMP TABLE large ON COMMIT DROP AS SELECT * FROM bird WHERE id > floor;
  EXECUTE format('CREATE TABLE %I (flock int, id int)', 'nest');
  INSERT INTO nest SELECT flock, id FROM large;
  ALTER TABLE bird ADD nested boolean;
  UPDATE bird SET nested = id IN (SELECT id FROM nest);
END $$;
-- plain: nothing
DO $$ BEGIN PERFORM create_distributed_table('nest', 'flock'); END $$;
-- nodes: 1
SELECT count(*), count(*) FILTER (WHERE nested) FROM bird JOIN nest USING (flock, id) WHERE flock = 3;

-- case: a-stable-function-may-not-write
CREATE FUNCTION sneaky() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN DELETE FROM bird; RETURN 1; END $$;
SELECT sneaky();

-- case: a row within a record needs a type
CREATE FUNCTION nested_row(typed boolean) RETURNS json LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  IF typed THEN SELECT count(*), ROW('x', '{1}')::ring AS part INTO r FROM bird;
  ELSE SELECT count(*), ROW('x', 1) AS part INTO r FROM bird;
  END IF;
  RETURN to_json(r);
END $$;
SELECT nested_row(true)::text;
-- fails: 0A001 composite
SELECT nested_row(false)::text;
