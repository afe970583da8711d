-- A row that ON CONFLICT keeps out is checked as it was proposed, wherever the row that it clashes with is.
CREATE DOMAIN grade AS int CHECK (VALUE < 100);
CREATE TABLE pass (gate int NOT NULL CHECK (gate <> 13), code text UNIQUE, level grade NOT NULL CHECK (level > 0), CHECK (gate <> level));
SELECT create_distributed_table('pass', 'gate');
CREATE VIEW low_pass AS SELECT gate, code AS word, level FROM pass WHERE level < 50 WITH CHECK OPTION;
INSERT INTO pass SELECT n, 'c' || n, 20 FROM generate_series(1, 6) n;

-- case: skipped-rows-are-checked
-- fails: 23514
INSERT INTO pass VALUES (2, 'c1', -1) ON CONFLICT (code) DO NOTHING;
-- fails: 23514
INSERT INTO pass VALUES (1, 'c1', -1) ON CONFLICT (code) DO NOTHING;
-- fails: 23514
INSERT INTO pass VALUES (13, 'c1', 1) ON CONFLICT DO NOTHING;
-- fails: 23502
INSERT INTO pass VALUES (3, 'c1', NULL) ON CONFLICT ON CONSTRAINT pass_code_key DO NOTHING;
-- fails: 23514
INSERT INTO pass VALUES (3, 'c1', 100) ON CONFLICT DO NOTHING;
-- fails: 23514
INSERT INTO pass VALUES (1, 'new', 9), (2, 'new', 9), (3, 'new', -1) ON CONFLICT DO NOTHING;
-- fails: 23514
INSERT INTO low_pass VALUES (3, 'c1', -1) ON CONFLICT (word) DO NOTHING;

-- case: valid-rows-are-skipped
INSERT INTO pass SELECT n + 1, 'c' || n, 30 FROM generate_series(1, 8) n ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO pass VALUES (1, 'd', 9), (1, 'd', 8), (2, 'd', 7), (3, 'd', 6), (1, 'c1', 5) ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO low_pass VALUES (2, 'c1', 70), (3, 'c1', 70) ON CONFLICT (word) DO NOTHING;
SELECT * FROM pass ORDER BY code;

-- case: do-update-checks-the-proposed-key
-- fails: 23514
INSERT INTO pass VALUES (13, 'c1', 7) ON CONFLICT (code) DO UPDATE SET level = excluded.level;
-- fails: 23514
INSERT INTO pass VALUES (2, 'c1', -1) ON CONFLICT (code) DO UPDATE SET level = excluded.gate + 1;
INSERT INTO pass VALUES (2, 'c1', 1) ON CONFLICT (code) DO UPDATE SET level = excluded.level + 10 RETURNING *;
-- fails: 23514
INSERT INTO pass VALUES (2, 'c1', 1) ON CONFLICT (code) DO UPDATE SET level = excluded.level;

-- case: policies-see-the-proposed-row
CREATE ROLE gatekeeper;
GRANT ALL ON pass TO gatekeeper;
ALTER TABLE pass ENABLE ROW LEVEL SECURITY;
CREATE POLICY open_gates ON pass USING (true) WITH CHECK (gate < 40);
SET ROLE gatekeeper;
-- fails: 42501
INSERT INTO pass VALUES (41, 'c1', 7) ON CONFLICT DO NOTHING;
-- fails: 42501
INSERT INTO pass VALUES (41, 'c1', 7) ON CONFLICT (code) DO UPDATE SET level = 8;
SELECT * FROM pass ORDER BY code;
INSERT INTO pass VALUES (2, 'c1', 7), (3, 'c1', 7), (4, 'c1', 7) ON CONFLICT DO NOTHING;
RESET ROLE;
DROP OWNED BY gatekeeper;
DROP ROLE gatekeeper;
