-- The triggers of claims and of crossing keys skip an update that assigns none of their columns, if nothing else can change those.
CREATE TABLE depot (id int PRIMARY KEY, note text);
CREATE TABLE parcel (region int, code int UNIQUE, depot int REFERENCES depot, note text);
SELECT create_distributed_table('depot', 'id'), create_distributed_table('parcel', 'region');
INSERT INTO depot SELECT generate_series(1, 9);
INSERT INTO parcel SELECT n, n, n FROM generate_series(1, 9) n;

-- case: their-columns-change-type
ALTER TABLE parcel ALTER code TYPE bigint, ALTER note TYPE varchar(40);
UPDATE parcel SET note = 'kept';
-- fails: 23505
UPDATE parcel SET code = 0;

-- case: a-later-trigger-changes-them
CREATE FUNCTION follow_note() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN IF NEW.note = 'code' THEN NEW.code := 1; ELSE NEW.depot := 99; END IF; RETURN NEW; END$$;
CREATE TRIGGER follow_note BEFORE UPDATE ON parcel FOR EACH ROW EXECUTE FUNCTION follow_note();
-- fails: 23505
UPDATE parcel SET note = 'code' WHERE region = 2;
-- fails: 23505
UPDATE parcel SET note = 'code' WHERE region = 3;
-- fails: 23505
UPDATE parcel SET note = 'code' WHERE region = 4;
-- fails: 23503
UPDATE parcel SET note = 'depot' WHERE region = 2;

-- case: that-trigger-is-enabled-again
ALTER TABLE parcel DISABLE TRIGGER follow_note;
ALTER TABLE parcel ALTER depot TYPE bigint;
UPDATE parcel SET note = 'depot';
-- fails: 23503
UPDATE parcel SET depot = 99 WHERE region = 2;
ALTER TABLE parcel ENABLE TRIGGER follow_note;
-- fails: 23503
UPDATE parcel SET note = 'depot' WHERE region = 2;
-- fails: 23505
UPDATE parcel SET note = 'code' WHERE region = 3;
-- fails: 23505
UPDATE parcel SET note = 'code' WHERE region = 4;
-- plain: SELECT WHERE false
SELECT FROM shardfold_verify();
