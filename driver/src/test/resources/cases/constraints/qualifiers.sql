-- Qualifiers on every type of constraint. One PostgreSQL has no such syntax, so it is given the checked part.
-- plain: CREATE TABLE site (id int, region int NOT NULL, code text)
CREATE TABLE site (id int PRIMARY KEY NOT ENFORCED RELY, region int NOT NULL, code text, UNIQUE (code, region) DISABLE NORELY NOVALIDATE);
-- plain: CREATE TABLE probe (id int, region int NOT NULL, site_id int, depth int CHECK (depth < 900), label text NOT NULL)
CREATE TABLE probe (
  id int CONSTRAINT probe_id UNIQUE DISABLED NOT RELY,
  region int NOT NULL,
  site_id int REFERENCES site ON DELETE CASCADE NOT ENFORCED RELY NOT NULL DISABLED NOT RELY,
  depth int CHECK (depth > 0) NOT ENFORCED NOT RELY CONSTRAINT shallow CHECK (depth < 900) NOT RELY,
  label text CONSTRAINT labelled NOT NULL ENABLE VALIDATE
);
SELECT create_distributed_table('probe', 'region');
SELECT create_distributed_table('site', 'region');
INSERT INTO site VALUES (1, 1, 'a'), (1, 2, 'a'), (NULL, 3, 'b'), (2, 3, 'b');
INSERT INTO probe VALUES (1, 1, 1, 5, 'x'), (1, 2, 7, -5, 'y'), (2, 3, NULL, 1, 'z');

-- case: the-view-lists-them
-- plain: SELECT * FROM (VALUES ('labelled NOT NULL {label} t t t'), ('probe_depth_check CHECK {depth} t f f'), ('probe_id UNIQUE {id} f f t'), ('probe_region_not_null NOT NULL {region} t t t'), ('probe_site_id_fkey FOREIGN KEY {site_id} t t f'), ('probe_site_id_not_null NOT NULL {site_id} f f t'), ('shallow CHECK {depth} t f t'), ('site_code_region_key UNIQUE {code,region} f f f'), ('site_pkey PRIMARY KEY {id} t t f'), ('site_region_not_null NOT NULL {region} t t t')) v (line)
SELECT concat_ws(' ', constraint_name, constraint_type, columns, enabled, rely, enforced) AS line FROM shardfold.constraints;
INSERT INTO probe VALUES (3, 1, 1, 900, 'deep');
INSERT INTO probe VALUES (3, 1, 1, 1, NULL);

-- case: violations-are-listed-even-of-rely-keys
-- plain: SELECT * FROM (VALUES ('site_code_region_key', '(code, region)=(b, 3)', 2::bigint), ('site_pkey', '(id)=(1)', 2), ('site_pkey', '(id)=(null)', 1)) v (constraint_name, value, row_count)
SELECT constraint_name, value, row_count FROM shardfold_check_constraints('site');
-- plain: SELECT * FROM (VALUES ('CHECK', '(depth)=(-5)'), ('UNIQUE', '(id)=(1)'), ('FOREIGN KEY', '(site_id)=(7)'), ('NOT NULL', '(site_id)=(null)')) v (constraint_type, value)
SELECT c.constraint_type, c.value FROM shardfold_check_constraints('public.probe') c;
-- fails: 42P01
SELECT * FROM shardfold_check_constraints('nowhere');

-- case: becoming-checked-validates
-- fails: 23505 (id)=(1)
ALTER TABLE probe ALTER CONSTRAINT probe_id ENABLED;
-- fails: 23514 probe_depth_check
ALTER TABLE probe ALTER CONSTRAINT probe_depth_check ENFORCED;
-- fails: 23502
ALTER TABLE probe ALTER CONSTRAINT probe_site_id_not_null ENABLED;
-- fails: 55000
ALTER TABLE probe VALIDATE CONSTRAINT probe_depth_check;
DELETE FROM probe WHERE region > 1;
DELETE FROM site WHERE region > 1;
-- plain: ALTER TABLE site ADD PRIMARY KEY (id)
ALTER TABLE site ALTER CONSTRAINT site_pkey ENFORCED;
-- plain: ALTER TABLE probe ADD CONSTRAINT probe_id UNIQUE (id), ADD CHECK (depth > 0), ALTER site_id SET NOT NULL, ADD FOREIGN KEY (site_id) REFERENCES site ON DELETE CASCADE
ALTER TABLE probe ALTER CONSTRAINT probe_id ENABLED, ALTER CONSTRAINT probe_depth_check ENFORCED, ALTER CONSTRAINT probe_site_id_not_null ENABLED, ALTER CONSTRAINT probe_site_id_fkey ENFORCED;
INSERT INTO site VALUES (2, 2, 'b');
INSERT INTO probe VALUES (1, 2, 2, 5, 'again');
INSERT INTO probe VALUES (2, 2, 2, 0, 'flat');
INSERT INTO probe VALUES (2, 2, NULL, 5, 'adrift');
INSERT INTO probe VALUES (2, 2, 9, 5, 'lost');
DELETE FROM site WHERE id = 1;
SELECT count(*) FROM probe;
-- plain: SELECT * FROM (VALUES ('probe_depth_check'), ('probe_id'), ('probe_site_id_not_null'), ('shallow')) v (constraint_name)
SELECT constraint_name FROM shardfold.constraints WHERE table_name = 'probe' AND enabled AND enforced AND NOT rely;

-- case: becoming-unchecked
-- plain: ALTER TABLE probe DROP CONSTRAINT probe_id, DROP CONSTRAINT probe_site_id_fkey, ALTER label DROP NOT NULL
ALTER TABLE probe ALTER CONSTRAINT probe_id DISABLED, ALTER CONSTRAINT probe_site_id_fkey NOT ENFORCED NOT RELY, ALTER CONSTRAINT labelled DISABLED NOT RELY;
INSERT INTO probe VALUES (1, 1, 9, 5, NULL), (1, 2, 9, 5, NULL);

-- case: they-follow-renames-and-drops
ALTER TABLE site RENAME id TO number;
ALTER TABLE site RENAME TO place;
ALTER TABLE probe RENAME site_id TO place_id;
ALTER TABLE probe DROP id;
ALTER TABLE probe ALTER label DROP NOT NULL, ALTER place_id TYPE bigint;
-- plain: nothing
ALTER TABLE probe RENAME CONSTRAINT probe_site_id_fkey TO placed;
-- plain: SELECT 'placed' AS constraint_name, 'FOREIGN KEY (place_id) REFERENCES place(number) ON DELETE CASCADE' AS definition
SELECT constraint_name, definition FROM shardfold.constraints WHERE table_name = 'probe' AND NOT (enabled AND enforced);

-- case: they-are-transactional
BEGIN;
-- plain: nothing
ALTER TABLE probe DROP CONSTRAINT placed, ADD PRIMARY KEY (depth) DISABLED RELY;
ROLLBACK;
-- plain: SELECT 'placed' AS constraint_name
SELECT constraint_name FROM shardfold.constraints WHERE table_name = 'probe' AND NOT (enabled AND enforced);
SELECT DISTINCT depth FROM probe;

-- case: local-reference-and-temporary-tables
-- plain: CREATE TABLE unit (name text, base text)
CREATE TABLE unit (name text, base text, FOREIGN KEY (base) REFERENCES unit DISABLED RELY, PRIMARY KEY (name) DISABLED NOT RELY);
-- plain: nothing
CREATE TABLE IF NOT EXISTS unit (name text UNIQUE DISABLED);
-- plain: ALTER TABLE probe ADD unit text
ALTER TABLE probe ADD unit text REFERENCES unit NOT ENFORCED NOT RELY;
-- plain: nothing
ALTER TABLE probe ADD COLUMN IF NOT EXISTS unit text UNIQUE DISABLED;
SELECT create_reference_table('unit');
INSERT INTO unit VALUES ('m'), ('m');
-- plain: CREATE TEMP TABLE scratch (n int)
CREATE TEMP TABLE scratch (n int UNIQUE DISABLED RELY);
-- plain: SELECT * FROM (VALUES ('probe_unit_fkey'), ('scratch_n_key'), ('unit_base_fkey'), ('unit_pkey')) v (constraint_name)
SELECT constraint_name FROM shardfold.constraints WHERE columns && '{unit,n,name,base}';
-- plain: nothing
ALTER TABLE IF EXISTS nowhere ADD UNIQUE (a) DISABLED;

-- case: default-names-are-cut-and-numbered
-- plain: CREATE TABLE a_table_whose_name_takes_up_a_good_deal_of_room (größe_of_a_column_whose_name_is_long_too int UNIQUE)
CREATE TABLE a_table_whose_name_takes_up_a_good_deal_of_room (größe_of_a_column_whose_name_is_long_too int UNIQUE DISABLED RELY);
-- plain: ALTER TABLE a_table_whose_name_takes_up_a_good_deal_of_room ADD UNIQUE (größe_of_a_column_whose_name_is_long_too)
ALTER TABLE a_table_whose_name_takes_up_a_good_deal_of_room ADD UNIQUE (größe_of_a_column_whose_name_is_long_too) DISABLED RELY;
SELECT conname FROM pg_constraint WHERE conname LIKE 'a\_table%';

-- case: columns-named-like-qualifiers
CREATE TABLE flags (enabled boolean NOT NULL DEFAULT true, rely int UNIQUE, validate int CHECK (validate > rely), change int, enforced int);
ALTER TABLE flags ADD disabled int, DROP enforced, ADD PRIMARY KEY (change), DISABLE TRIGGER USER;
ALTER TABLE flags DROP CONSTRAINT IF EXISTS flags_nothing;
INSERT INTO flags (enabled, change) VALUES (NULL, 1);

-- case: mistakes-change-nothing
-- fails: 42601 conflicting
CREATE TABLE wrong (a int UNIQUE RELY NORELY);
-- fails: 42601
CREATE TABLE wrong (a int, UNIQUE (a) DISABLED sometimes);
-- fails: 42P16
CREATE TABLE wrong (a int PRIMARY KEY, b int PRIMARY KEY DISABLED);
-- fails: 42701
CREATE TABLE wrong (a int, UNIQUE (a, a) DISABLED);
-- fails: 42703 b
CREATE TABLE wrong (a int CHECK (b > 0) DISABLED);
-- fails: 42830
CREATE TABLE wrong (a text REFERENCES place (code) DISABLED);
-- fails: 42710
CREATE TABLE wrong (a int CONSTRAINT twice CHECK (a > 0), CONSTRAINT twice UNIQUE (a) DISABLED);
SELECT to_regclass('wrong');
-- fails: 42P16
ALTER TABLE unit ADD PRIMARY KEY (base) NOT ENFORCED;
-- fails: 42704
ALTER TABLE unit ALTER CONSTRAINT nothing RELY;
-- fails: 42703
ALTER TABLE unit CHANGE COLUMN nothing CONSTRAINT n NOT NULL DISABLED;
-- fails: 42P01
ALTER TABLE nowhere ADD UNIQUE (a) DISABLED;
