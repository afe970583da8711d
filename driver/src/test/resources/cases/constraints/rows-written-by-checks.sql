-- The driver claims the values of a single new row itself, but not those of the rows that its table's code adds.
CREATE TABLE stamp (desk int, serial int UNIQUE);
SELECT create_distributed_table('stamp', 'desk');

-- case: a-check-adds-a-row
CREATE FUNCTION stamped(desk int) RETURNS bool LANGUAGE plpgsql AS $$BEGIN INSERT INTO stamp VALUES (desk, 1); RETURN true; END$$;
CREATE TABLE form (desk int CHECK (stamped(desk)), id int PRIMARY KEY);
SELECT create_distributed_table('form', 'desk');
INSERT INTO form VALUES (1, 1);
-- fails: 23505
INSERT INTO form VALUES (2, 2);
-- fails: 23505
INSERT INTO form VALUES (3, 3);
-- plain: SELECT WHERE false
SELECT FROM shardfold_verify();
