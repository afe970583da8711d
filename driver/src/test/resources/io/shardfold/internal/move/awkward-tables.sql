-- Tables with everything that could notice, hide, change or reject a row that is moved.
CREATE SCHEMA league;
SET search_path = league;
CREATE TYPE side AS ENUM ('home', 'away');
CREATE DOMAIN line_up AS side[];

CREATE TABLE teams (
    team int PRIMARY KEY,
    captain int,
    serial bigint GENERATED ALWAYS AS IDENTITY,
    doubled int GENERATED ALWAYS AS (team * 2) STORED,
    retired text,
    rating float8,
    motto text,
    sides line_up
);
ALTER TABLE teams DROP COLUMN retired;
CREATE TABLE players (
    team int NOT NULL REFERENCES teams ON DELETE CASCADE,
    shirt int,
    rest interval,
    photo bytea,
    PRIMARY KEY (team, shirt)
);
CREATE TABLE games (team int NOT NULL REFERENCES teams DEFERRABLE INITIALLY DEFERRED, season int) PARTITION BY LIST (season);
CREATE TABLE games_old PARTITION OF games FOR VALUES IN (0);
CREATE TABLE games_new PARTITION OF games DEFAULT;

INSERT INTO teams (team, captain, rating, motto, sides)
SELECT n, 1, n / 7.0, E'tab\t, line\n\\. and \\N é', '{away,NULL}' FROM generate_series(1, 60) n;
INSERT INTO players SELECT n, 1, interval '-1 day +2 hours', '\x005c09' FROM generate_series(1, 60) n;
INSERT INTO games SELECT n, n % 2 FROM generate_series(1, 60) n;
SET CONSTRAINTS ALL IMMEDIATE;

-- A cycle, and constraints that the rows break.
ALTER TABLE teams ADD FOREIGN KEY (team, captain) REFERENCES players;
ALTER TABLE players ADD CONSTRAINT no_keeper CHECK (shirt > 1) NOT VALID;
ALTER DOMAIN line_up ADD CHECK (cardinality(VALUE) > 2) NOT VALID;

-- Rows that refer to rows of a partition that is loaded later.
ALTER TABLE games ADD PRIMARY KEY (team, season), ADD sequel int;
INSERT INTO games SELECT n, 2 FROM generate_series(1, 60) n;
UPDATE games SET sequel = 2 WHERE season = 0;
SET CONSTRAINTS ALL IMMEDIATE;
ALTER TABLE games ADD FOREIGN KEY (team, sequel) REFERENCES games;
ALTER TABLE games ADD CHECK (season >= 0) NOT VALID;

CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'a trigger fired'; END $$;
CREATE TRIGGER each_row BEFORE INSERT OR DELETE ON teams FOR EACH ROW EXECUTE FUNCTION complain();
CREATE TRIGGER each_game AFTER INSERT OR DELETE ON games FOR EACH ROW EXECUTE FUNCTION complain();
CREATE TRIGGER each_statement AFTER INSERT OR DELETE OR TRUNCATE ON players EXECUTE FUNCTION complain();
ALTER TABLE players ENABLE ALWAYS TRIGGER each_statement;

ALTER TABLE players ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY few ON players USING (team < 5 OR current_setting('app.all_rows', true) = 'on');
