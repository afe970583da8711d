-- Home runs the checks and rules of an unsharded table, and has no rows of a sharded one.
CREATE TABLE seat (hall int, number int);
CREATE FUNCTION has_seats(int) RETURNS boolean LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM seat WHERE hall = $1)';
CREATE TABLE booking (hall int CONSTRAINT seated CHECK (has_seats(hall)));

-- case: a-table-that-a-check-reads
-- fails: 0A001 booking seat
SELECT create_distributed_table('seat', 'hall');
INSERT INTO seat VALUES (1, 1);
INSERT INTO booking VALUES (1);

-- case: a-table-that-a-rule-writes
ALTER TABLE booking DROP CONSTRAINT seated;
CREATE RULE one_more AS ON INSERT TO booking DO ALSO INSERT INTO seat VALUES (NEW.hall, 0);
-- fails: 0A001 booking seat
SELECT create_distributed_table('seat', 'hall');
DROP RULE one_more ON booking;
SELECT create_distributed_table('seat', 'hall');
