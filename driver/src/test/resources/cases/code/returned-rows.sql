-- A BEFORE trigger stays on its row's node only if all that it can return is NEW, OLD or NULL.
CREATE TABLE crate (depot int NOT NULL, label text);
SELECT create_distributed_table('crate', 'depot');

-- case: a CASE may return a row with another shard key
CREATE FUNCTION divert() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE elsewhere crate := ROW(NEW.depot + 100, NEW.label);
BEGIN
  RETURN CASE WHEN NEW.label = 'stay' THEN NEW ELSE elsewhere END;
END $$;
CREATE TRIGGER divert BEFORE INSERT ON crate FOR EACH ROW EXECUTE FUNCTION divert();
INSERT INTO crate SELECT n, CASE WHEN n > 3 THEN 'go' ELSE 'stay' END FROM generate_series(1, 9) n;
SELECT * FROM crate ORDER BY depot;
SELECT label FROM crate WHERE depot = 104;
SELECT label FROM crate WHERE depot = 105;
SELECT label FROM crate WHERE depot = 106;
