-- Tables with claims, foreign keys of each kind, triggers, partitions, and rows that no key tells apart.
CREATE TABLE regions (code text PRIMARY KEY);
INSERT INTO regions VALUES ('north'), ('south');
SELECT create_reference_table('regions');

CREATE TABLE farms (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner int NOT NULL,
    name text UNIQUE,
    region text REFERENCES regions,
    touched int NOT NULL DEFAULT 0,
    shout text GENERATED ALWAYS AS (upper(name)) STORED
);
CREATE TABLE fields (
    id int PRIMARY KEY, owner int NOT NULL, farm int NOT NULL REFERENCES farms ON DELETE CASCADE, notes text);
CREATE TABLE rainfall (owner int, farm int, year int, amount float8, during interval, detail json) PARTITION BY LIST (year);
CREATE TABLE rainfall_old (detail json, during interval, amount float8, year int, farm int, owner int);
ALTER TABLE rainfall ATTACH PARTITION rainfall_old FOR VALUES IN (0);
CREATE TABLE rainfall_new PARTITION OF rainfall DEFAULT;
CREATE INDEX ON rainfall (year);
CREATE TABLE visits (farm int REFERENCES farms ON DELETE CASCADE);
CREATE VIEW sizes AS SELECT farm, count(*) FROM fields GROUP BY farm;

INSERT INTO farms (owner, name, region) SELECT n % 40, 'farm ' || n, 'north' FROM generate_series(1, 100) n;
INSERT INTO fields SELECT n, (1 + n % 100) % 40, 1 + n % 100, repeat('x', 600) FROM generate_series(1, 1200) n;
INSERT INTO rainfall SELECT nullif(n % 10, 0), n % 5, n % 2, n % 10 / 7.0, '-1 day +2 hours', '{"a": null}' FROM generate_series(1, 200) n;
INSERT INTO visits SELECT generate_series(1, 100);

-- A key that the nodes check, to a partitioned table.
ALTER TABLE rainfall ADD gauge int, ADD UNIQUE (owner, farm, year, gauge);
ALTER TABLE fields ADD year int, ADD gauge int, ADD FOREIGN KEY (owner, farm, year, gauge) REFERENCES rainfall (owner, farm, year, gauge);
INSERT INTO rainfall (owner, farm, year, gauge) VALUES (30, 30, 0, 1);
UPDATE fields SET year = 0, gauge = 1 WHERE farm = 30;

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched := NEW.touched + 1; RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON farms FOR EACH ROW EXECUTE FUNCTION touch();
