-- A rule on a view takes a write as an INSTEAD OF trigger does, so the driver must not write past it.
CREATE TABLE note (tenant int, id serial, gone boolean DEFAULT false, body text);
SELECT create_distributed_table('note', 'tenant');
INSERT INTO note (tenant, body) SELECT n, 'note ' || n FROM generate_series(1, 6) n;
CREATE TABLE author (tenant int PRIMARY KEY, name text);
SELECT create_distributed_table('author', 'tenant');
INSERT INTO author SELECT n, 'author ' || n FROM generate_series(1, 6) n;
CREATE VIEW live AS SELECT tenant, body FROM note WHERE NOT gone;
CREATE RULE frozen AS ON UPDATE TO live DO INSTEAD NOTHING;
CREATE RULE soft AS ON DELETE TO live DO INSTEAD UPDATE note SET gone = true WHERE tenant = OLD.tenant;
CREATE RULE shout AS ON INSERT TO live DO INSTEAD INSERT INTO note VALUES (NEW.tenant, 0, false, upper(NEW.body));

-- case: an-update-of-the-shard-key
UPDATE live SET tenant = tenant + 10;
SELECT * FROM note ORDER BY 1;

-- case: an-insert-that-hides-a-serial-column
INSERT INTO live VALUES (7, 'seven'), (8, 'eight'), (9, 'nine');
SELECT * FROM note ORDER BY 1;

-- case: a-delete
DELETE FROM live WHERE tenant < 3;
SELECT * FROM note ORDER BY 1;

-- case: under-a-join-view
CREATE VIEW signed AS SELECT tenant, body, name FROM live JOIN author USING (tenant);
-- fails: 55000 live rule
DELETE FROM signed WHERE tenant = 4;

-- case: a-rule-of-a-table-whose-row-would-move
CREATE TABLE fixed (tenant int);
SELECT create_distributed_table('fixed', 'tenant');
INSERT INTO fixed SELECT generate_series(1, 6);
CREATE RULE never AS ON UPDATE TO fixed DO INSTEAD NOTHING;
-- fails: 0A001 rule never
UPDATE fixed SET tenant = tenant + 10;
SELECT * FROM fixed ORDER BY 1;
