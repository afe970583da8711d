-- Views over one table behave as on one server.
CREATE TABLE employees (id int PRIMARY KEY, name text, salary int DEFAULT 100, grade text DEFAULT 'c');
INSERT INTO employees SELECT n, 'employee ' || n, 100 * n FROM generate_series(1, 20) n;
CREATE VIEW directory AS SELECT id, name FROM employees;
SELECT create_distributed_table('employees', 'id');

-- case: a-view-made-before-its-table-was-distributed
-- nodes: 1
UPDATE directory SET name = 'married' WHERE id = 1;
-- nodes: 1
INSERT INTO directory VALUES (21, 'hired') RETURNING *;
INSERT INTO directory VALUES (2, 'again'), (22, 'x'), (23, 'y') ON CONFLICT (id) DO UPDATE SET name = directory.name || excluded.name RETURNING name;
DELETE FROM directory WHERE id % 10 = 3 RETURNING *;
SELECT * FROM employees ORDER BY id;

-- case: renamed-and-reordered-columns-with-a-default-of-the-view
CREATE VIEW pay (amount, doubled, who) AS SELECT salary, salary * 2, id FROM employees;
ALTER VIEW pay ALTER amount SET DEFAULT 7;
INSERT INTO pay (who) VALUES (31), (32), (33) RETURNING *;
-- nodes: 1
UPDATE pay SET amount = doubled WHERE who = 31 RETURNING *;
UPDATE pay SET amount = DEFAULT WHERE who < 4;
UPDATE pay SET doubled = 0;
SELECT * FROM employees ORDER BY id;

-- case: local-and-cascaded-check-options
CREATE VIEW paid AS SELECT * FROM employees WHERE salary > 500;
CREATE VIEW paid_c_local AS SELECT * FROM paid WHERE grade = 'c' WITH LOCAL CHECK OPTION;
CREATE VIEW paid_c AS SELECT * FROM paid WHERE grade = 'c' WITH CASCADED CHECK OPTION;
INSERT INTO paid_c_local VALUES (41, 'low', 1), (42, 'low', 2);
INSERT INTO paid_c VALUES (43, 'high', 900), (44, 'low', 1);
UPDATE paid_c_local SET grade = 'a' WHERE id > 15;
UPDATE paid_c SET salary = salary - 200;
SELECT * FROM employees ORDER BY id;

-- case: a-hidden-key
CREATE VIEW anonymous AS SELECT salary, grade FROM employees;
UPDATE anonymous SET grade = 'b' WHERE salary > 1500 RETURNING *;
INSERT INTO anonymous VALUES (1, 'z');
CREATE TABLE notes (id serial, body text);
SELECT create_distributed_table('notes', 'id');
CREATE VIEW bodies AS SELECT body FROM notes;
INSERT INTO bodies VALUES ('a'), ('b'), ('c'), ('d') RETURNING *;
SELECT * FROM notes ORDER BY id;

-- case: a-filter-that-needs-other-nodes
CREATE VIEW above_average AS SELECT * FROM employees WHERE salary > (SELECT avg(salary) FROM employees);
UPDATE above_average SET grade = 'top' RETURNING id;
DELETE FROM above_average WHERE id % 2 = 0;
INSERT INTO above_average VALUES (51, 'unchecked', 1), (52, 'unchecked', 2);
SELECT * FROM employees ORDER BY id;

-- case: a-security-barrier-hides-rows-from-functions
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM employees WHERE abs(salary) <> 500;
UPDATE guarded SET grade = 'g' WHERE 1000 / (salary - 500) > 1;
SELECT id FROM employees WHERE grade = 'g' ORDER BY id;

-- case: privileges-on-the-view-are-enough
CREATE ROLE simple_view_clerk;
GRANT SELECT, UPDATE (name), INSERT ON directory TO simple_view_clerk;
SET ROLE simple_view_clerk;
UPDATE directory SET name = 'by clerk' WHERE id < 3;
INSERT INTO directory VALUES (61, 'a'), (62, 'b'), (63, 'c');
DELETE FROM directory;
UPDATE employees SET name = 'no';
RESET ROLE;

-- case: replaced-renamed-and-dropped
CREATE OR REPLACE VIEW directory AS SELECT salary AS id, name FROM employees;
UPDATE directory SET name = 'by salary' WHERE id = 400 RETURNING *;
ALTER VIEW directory RENAME TO listing;
ALTER VIEW listing RENAME COLUMN id TO salary;
DELETE FROM listing WHERE salary = 400 RETURNING *;
DELETE FROM directory;
DROP VIEW listing;
DELETE FROM listing;

-- case: a-kept-plan-does-not-outlast-a-membership
CREATE TABLE wage (k int NOT NULL, cents int);
SELECT create_distributed_table('wage', 'k');
CREATE VIEW wage_bill AS SELECT sum(cents) FROM wage;
CREATE ROLE wage_clerk;
CREATE ROLE wage_office;
GRANT SELECT ON wage TO wage_clerk;
GRANT SELECT ON wage_bill TO wage_office;
GRANT wage_office TO wage_clerk;
SET ROLE wage_clerk;
TABLE wage_bill;
ALTER ROLE wage_clerk SET work_mem = '5MB';
RESET ROLE;
REVOKE wage_office FROM wage_clerk;
SET ROLE wage_clerk;
TABLE wage_bill;
RESET ROLE;
