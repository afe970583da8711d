CREATE TABLE bookings (tenant int, during int4range, EXCLUDE USING gist (during WITH &&));

CREATE TABLE animals (tenant int);
CREATE TABLE cats () INHERITS (animals);

CREATE TABLE invoices (tenant int, number int);
CREATE FUNCTION next_number() RETURNS int LANGUAGE sql AS 'SELECT coalesce(max(number), 0) + 1 FROM invoices';
ALTER TABLE invoices ALTER number SET DEFAULT next_number();

CREATE TABLE prices (tenant int, steps numeric[] UNIQUE);

CREATE TABLE bin (body text);
CREATE TABLE drafts (tenant int, body text);
CREATE RULE keep AS ON DELETE TO drafts DO ALSO INSERT INTO bin VALUES (OLD.body);

-- A file can be shared with another tenant.
CREATE TABLE files (tenant int, id int PRIMARY KEY);
CREATE TABLE shares (tenant int, file int);
ALTER TABLE files ENABLE ROW LEVEL SECURITY;
CREATE POLICY shared ON files USING (id IN (SELECT file FROM shares));

CREATE TABLE notes (tenant int, file int REFERENCES files);
ALTER TABLE notes DISABLE TRIGGER ALL;
INSERT INTO notes VALUES (1, 404);
ALTER TABLE notes ENABLE TRIGGER ALL;

CREATE TABLE seats (tenant int);
CREATE FUNCTION seat_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM seats';
CREATE TABLE plans (seats int CHECK (seats >= seat_count()));

CREATE TABLE mails (tenant int);
CREATE TABLE signups (id int);
CREATE RULE greet AS ON INSERT TO signups DO ALSO INSERT INTO mails VALUES (NEW.id);
