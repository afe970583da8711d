-- One object of each kind that nodes hold, with names that need quoting. @reader stands for a role.
CREATE SCHEMA "Odd.Schema";
GRANT USAGE ON SCHEMA "Odd.Schema" TO @reader;
CREATE EXTENSION btree_gist;
CREATE EXTENSION citext SCHEMA "Odd.Schema";
CREATE COLLATION bytewise (LOCALE = 'C');
CREATE TYPE mood AS ENUM ('sad', 'it''s ok', 'glad');
ALTER TYPE mood ADD VALUE 'grim' BEFORE 'sad';
CREATE FUNCTION is_short(text) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT length($1) < 9';
CREATE DOMAIN code AS varchar(12) COLLATE bytewise DEFAULT 'none' NOT NULL CONSTRAINT "short; really" CHECK (is_short(VALUE));
CREATE TYPE "Odd.Schema"."a ""pair""" AS (first code, second mood[]);
CREATE TYPE span AS RANGE (SUBTYPE = float8, SUBTYPE_DIFF = float8mi);
CREATE FUNCTION longer(text, text) RETURNS text LANGUAGE sql IMMUTABLE RETURN CASE WHEN length($1) >= length($2) THEN $1 ELSE $2 END;
REVOKE EXECUTE ON FUNCTION longer FROM PUBLIC;
GRANT EXECUTE ON FUNCTION longer TO @reader WITH GRANT OPTION;
CREATE AGGREGATE longest(text) (SFUNC = longer, STYPE = text, INITCOND = '', COMBINEFUNC = longer, PARALLEL = SAFE);
CREATE AGGREGATE tally(*) (SFUNC = int8inc, STYPE = int8, INITCOND = '0');
CREATE OPERATOR ?% (FUNCTION = longer, LEFTARG = text, RIGHTARG = text, COMMUTATOR = ?%);
CREATE FUNCTION rank_of(mood) RETURNS int LANGUAGE sql IMMUTABLE AS $$ SELECT CASE $1 WHEN 'glad' THEN 1 ELSE 0 END $$;
CREATE CAST (mood AS int) WITH FUNCTION rank_of(mood) AS ASSIGNMENT;
CREATE TEXT SEARCH DICTIONARY plain_words (TEMPLATE = simple, STOPWORDS = english);
CREATE TEXT SEARCH CONFIGURATION prose (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION prose ALTER MAPPING FOR asciiword WITH plain_words;
CREATE SEQUENCE stamp INCREMENT 50;
CREATE TABLE note (id serial PRIMARY KEY, body text);
CREATE VIEW notes AS TABLE note;
CREATE FUNCTION note_count() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT count(*) FROM note; END;
CREATE TABLE land (code code PRIMARY KEY, note_id int REFERENCES note, size int, twice int GENERATED ALWAYS AS (size * 2) STORED);
INSERT INTO land (code, size) VALUES ('ch', 41), ('de', 357);
CREATE TABLE "Odd.Schema"."Cus;tomer" (
    gone int,
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    "Ten ant" int NOT NULL,
    email "Odd.Schema".citext,
    land code REFERENCES land ON UPDATE CASCADE,
    pair "Odd.Schema"."a ""pair""",
    bio text COLLATE "C" DEFAULT E'a\\b {fn ?}' CHECK (bio <> '?'),
    words tsvector GENERATED ALWAYS AS (to_tsvector('prose', bio)) STORED,
    stay span,
    EXCLUDE USING gist ("Ten ant" WITH =, stay WITH &&)
) WITH (fillfactor = 90);
ALTER TABLE "Odd.Schema"."Cus;tomer" DROP gone, ALTER bio SET STORAGE EXTERNAL, ALTER bio SET STATISTICS 7;
CREATE TABLE orders (
    id bigserial PRIMARY KEY,
    "Ten ant" int NOT NULL,
    customer bigint REFERENCES "Odd.Schema"."Cus;tomer" ON DELETE CASCADE DEFERRABLE,
    line serial,
    feeling mood,
    detail jsonb
);
CREATE INDEX "orders ? by detail" ON orders ((detail ->> 'a') DESC) INCLUDE (line) WHERE detail ? 'a';
CREATE STATISTICS order_stats ON customer, line FROM orders;
CREATE TABLE visit ("Ten ant" int NOT NULL, day date NOT NULL CHECK (day > '2000-01-01'), PRIMARY KEY ("Ten ant", day)) PARTITION BY RANGE (day);
CREATE TABLE visit_old PARTITION OF visit FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE visit_new PARTITION OF visit DEFAULT;
CREATE INDEX ON visit (day);
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER keep BEFORE UPDATE OF line ON orders FOR EACH ROW WHEN (NEW.line > 0) EXECUTE FUNCTION keep('x');
CREATE CONSTRAINT TRIGGER later AFTER INSERT ON orders DEFERRABLE FOR EACH ROW EXECUTE FUNCTION keep();
ALTER TABLE orders DISABLE TRIGGER later;
CREATE TRIGGER keep BEFORE INSERT ON land FOR EACH ROW EXECUTE FUNCTION keep();
CREATE TRIGGER keep BEFORE INSERT ON visit FOR EACH ROW EXECUTE FUNCTION keep();
CREATE RULE spare AS ON DELETE TO orders WHERE OLD.line < 0 DO INSTEAD NOTHING;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY "own rows" ON orders TO @reader USING ("Ten ant" = current_setting('app.tenant')::int) WITH CHECK (line > 0);
GRANT SELECT, UPDATE (line) ON orders TO @reader;
GRANT USAGE ON SEQUENCE stamp TO @reader;
CREATE VIEW by_order AS SELECT id, feeling, count(*) FROM orders GROUP BY id;
CREATE VIEW glad WITH (security_barrier) AS SELECT id, "Ten ant", feeling FROM orders WHERE feeling = 'glad' WITH CHECK OPTION;
ALTER VIEW glad ALTER feeling SET DEFAULT 'glad';
CREATE TRIGGER keep INSTEAD OF UPDATE ON glad FOR EACH ROW EXECUTE FUNCTION keep();
GRANT SELECT (id) ON glad TO @reader;
CREATE FUNCTION describe(orders) RETURNS text LANGUAGE sql AS 'SELECT $1.feeling::text';
CREATE PROCEDURE nothing(INOUT n int DEFAULT 1) LANGUAGE plpgsql SET work_mem = '5MB' AS $$ BEGIN END $$;
