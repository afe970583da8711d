-- A role changes a reference table although it could not repeat the change on a copy. A join reads the nodes' copies.
-- case: under a policy
CREATE ROLE copy_owner;
CREATE ROLE copy_clerk;
CREATE TABLE colour (id int PRIMARY KEY, name text UNIQUE, hidden boolean DEFAULT false, secret float8 DEFAULT 0.1, edits int DEFAULT 0);
CREATE TABLE paint (tin int, colour int REFERENCES colour ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE remark (colour int REFERENCES colour ON DELETE CASCADE, note json);
GRANT CREATE ON SCHEMA public TO copy_owner;
ALTER TABLE colour OWNER TO copy_owner;
SELECT create_reference_table('colour'), create_reference_table('remark'), create_distributed_table('paint', 'tin');
INSERT INTO colour SELECT n, 'colour ' || n FROM generate_series(1, 4) n;
INSERT INTO paint SELECT n, n % 4 + 1 FROM generate_series(1, 12) n;
INSERT INTO remark VALUES (1, '{}'), (1, '{}'), (2, NULL);
GRANT ALL ON colour TO copy_clerk;
ALTER TABLE colour ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON colour FOR SELECT USING (NOT hidden);
CREATE POLICY changed ON colour FOR UPDATE USING (true);
CREATE POLICY removed ON colour FOR DELETE USING (true);
CREATE POLICY added ON colour FOR INSERT WITH CHECK (true);
SET ROLE copy_clerk;
INSERT INTO colour VALUES (5, 'é "quoted", (odd)', true);
UPDATE colour SET id = 20 WHERE id = 3;
DELETE FROM colour WHERE id = 1;
UPDATE colour SET hidden = true;
UPDATE colour SET secret = 0.3;
RESET ROLE;
SELECT * FROM paint p JOIN colour c ON c.id = p.colour;

-- case: with grants on columns, and a trigger that changes the row again
ALTER TABLE colour DISABLE ROW LEVEL SECURITY;
REVOKE ALL ON colour FROM copy_clerk;
GRANT SELECT (name), UPDATE (hidden), INSERT (id) ON colour TO copy_clerk;
CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN UPDATE colour SET edits = edits + 1 WHERE id = NEW.id; RETURN NULL; END $$;
CREATE TRIGGER count_edit AFTER INSERT OR UPDATE OF hidden ON colour FOR EACH ROW EXECUTE FUNCTION count_edit();
SET ROLE copy_clerk;
UPDATE colour SET hidden = false WHERE name = 'colour 2';
INSERT INTO colour (id) VALUES (6), (7);
-- fails: 42501
UPDATE colour SET secret = 1;
RESET ROLE;
SELECT * FROM paint p JOIN colour c ON c.id = p.colour;

-- case: through a view and a definer's function
CREATE VIEW notes AS SELECT note FROM remark;
CREATE FUNCTION clear_remarks() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'TRUNCATE remark';
GRANT INSERT ON notes TO copy_clerk;
SET ROLE copy_clerk;
SELECT clear_remarks();
INSERT INTO notes VALUES ('[1]'), (NULL);
RESET ROLE;
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();
