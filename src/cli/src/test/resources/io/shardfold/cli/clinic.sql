CREATE TABLE patients (clinic uuid NOT NULL, id int PRIMARY KEY);
CREATE TABLE doctors (clinic uuid NOT NULL, id int PRIMARY KEY);
CREATE TABLE visits (clinic uuid NOT NULL, patient int REFERENCES patients, doctor int REFERENCES doctors, changed timestamptz);
CREATE TABLE staff (login name);
CREATE TABLE log (patient int);

-- The second doctor is a guest from another clinic.
INSERT INTO doctors SELECT md5(n::text)::uuid, n FROM generate_series(1, 2) n;
INSERT INTO patients VALUES (md5('1')::uuid, 1);
INSERT INTO visits SELECT patients.clinic, 1, doctors.id FROM patients, doctors;

CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT 2 * n';
CREATE FUNCTION visits_of(place uuid) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM visits WHERE clinic = place';
CREATE FUNCTION all_visits() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM visits); END';

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changed := now(); RETURN NEW; END';
CREATE TRIGGER touch BEFORE UPDATE ON visits FOR EACH ROW EXECUTE FUNCTION touch();
CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NEW.patient); RETURN NULL; END';
CREATE TRIGGER log AFTER INSERT OR UPDATE ON visits FOR EACH ROW EXECUTE FUNCTION log();
CREATE FUNCTION limit_visits() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ASSERT all_visits() < 100; RETURN NULL; END';
CREATE TRIGGER limit_visits AFTER INSERT ON visits FOR EACH ROW EXECUTE FUNCTION limit_visits();

CREATE FUNCTION is_staff() RETURNS boolean LANGUAGE sql STABLE AS 'SELECT current_user IN (SELECT login FROM staff)';
ALTER TABLE patients ENABLE ROW LEVEL SECURITY;
CREATE POLICY admitted ON patients USING (is_staff());
