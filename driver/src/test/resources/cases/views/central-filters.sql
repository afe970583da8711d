-- Join views whose own filter needs other servers. A "plain" note gives one server the same change to the tables.
CREATE TABLE farms (farm_id int PRIMARY KEY, farm text);
SELECT create_distributed_table('farms', 'farm_id');
CREATE TABLE cows (farm_id int REFERENCES farms, tag int, weight int, seen timestamptz, PRIMARY KEY (farm_id, tag));
SELECT create_distributed_table('cows', 'farm_id');
CREATE TABLE quarantine (farm text);
INSERT INTO farms SELECT n, 'farm ' || n FROM generate_series(1, 9) n;
INSERT INTO cows SELECT farm, tag, 100 * farm + tag FROM generate_series(1, 9) farm, generate_series(1, 3) tag;
INSERT INTO quarantine VALUES ('farm 1'), ('farm 2'), ('farm 3');
CREATE VIEW heavy AS SELECT farm_id, farm, tag, weight, seen FROM farms JOIN cows USING (farm_id) WHERE weight > (SELECT avg(weight) FROM cows);
CREATE VIEW held AS SELECT farm_id, farm, tag, weight FROM farms JOIN cows USING (farm_id) WHERE farm IN (TABLE quarantine);

-- case: a-filter-over-all-nodes
-- plain: UPDATE cows SET weight = weight - 300, seen = now() WHERE tag < 3 AND weight > (SELECT avg(weight) FROM cows) RETURNING farm_id, weight
UPDATE heavy SET weight = weight - 300, seen = now() WHERE tag < 3 RETURNING farm_id, weight;
SELECT count(DISTINCT seen) FROM cows;
-- plain: UPDATE cows SET weight = 0 WHERE false
UPDATE heavy SET weight = 0 WHERE farm_id = 1;
-- plain: DELETE FROM cows WHERE tag = 3 AND weight > (SELECT avg(weight) FROM cows)
DELETE FROM heavy WHERE tag = 3;
SELECT farm_id, tag, weight FROM cows ORDER BY 1, 2;

-- case: a-filter-on-a-local-table
-- plain: DELETE FROM cows WHERE farm_id <= 3 AND tag = 1 RETURNING farm_id
DELETE FROM held WHERE tag = 1 RETURNING farm_id;
-- plain: UPDATE farms SET farm = upper(farm) WHERE farm_id IN (2, 3) RETURNING farm
UPDATE held SET farm = upper(farm) WHERE tag = 2 AND farm_id > 1 RETURNING farm;
SELECT * FROM held ORDER BY farm_id, tag;

-- case: what-the-nodes-cannot-finish-is-refused
-- fails: 0A001 heavy statement
UPDATE heavy SET weight = (SELECT min(weight) FROM cows);
-- fails: 0A001 heavy volatile
DELETE FROM heavy WHERE random() < 0.5;
CREATE VIEW still_heavy AS SELECT * FROM heavy WHERE weight > (SELECT min(weight) FROM cows) WITH CHECK OPTION;
-- fails: 0A001 CHECK
UPDATE still_heavy SET weight = 0;

-- case: the-role-needs-the-view
CREATE ROLE views_herder;
GRANT ALL ON farms, cows, quarantine TO views_herder;
SET ROLE views_herder;
-- fails: 42501 held
DELETE FROM held;
RESET ROLE;
