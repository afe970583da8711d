-- Schema changes of triggers.
CREATE TABLE account (bank int NOT NULL, balance int);
CREATE TABLE audit (bank int NOT NULL, id bigserial, note text);
CREATE TABLE rate (percent int);
CREATE TABLE outbox (note text);
SELECT create_distributed_table('account', 'bank');
SELECT create_distributed_table('audit', 'bank');
SELECT create_reference_table('rate');
CREATE SEQUENCE narrow AS int;
CREATE FUNCTION react() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  CASE NEW.balance
    WHEN -1 THEN INSERT INTO outbox VALUES ('overdrawn');
    WHEN -2 THEN UPDATE rate SET percent = 0;
    WHEN -3 THEN PERFORM nextval('narrow');
    WHEN -4 THEN INSERT INTO audit (bank) SELECT generate_series(1, 40);
    ELSE INSERT INTO audit (bank, note) VALUES (NEW.bank, TG_OP);
  END CASE;
  RETURN NEW;
END $$;
CREATE TRIGGER react AFTER INSERT ON account FOR EACH ROW EXECUTE FUNCTION react();

-- case: triggers-draw-distinct-values
INSERT INTO account SELECT n, n FROM generate_series(1, 24) n;
INSERT INTO audit (bank) VALUES (1), (2), (3);
SELECT count(*), count(DISTINCT id) FROM audit;

-- case: a-trigger-reaches-what-its-node-lacks
INSERT INTO account VALUES (1, -1), (1, -2), (1, -3), (1, -4);
SELECT (SELECT count(*) FROM outbox), (SELECT count(*) FROM audit), nextval('narrow');

-- case: a-disabled-trigger-is-disabled-everywhere
ALTER TABLE account DISABLE TRIGGER USER;
INSERT INTO account SELECT n, -1 FROM generate_series(1, 9) n;

DO $$ BEGIN INSERT INTO account VALUES (1, 1); END $$;
ALTER TABLE account ENABLE TRIGGER react;
ALTER TRIGGER react ON account RENAME TO respond;
INSERT INTO account VALUES (5, 5);
DROP FUNCTION react CASCADE;
INSERT INTO account VALUES (6, -1);
SELECT count(*) FROM audit;

-- case: a-reference-tables-trigger-fires-once
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox VALUES ('new rate');
  NEW.percent := NEW.percent + 1;
  RETURN NEW;
END $$;
CREATE TRIGGER announce BEFORE INSERT ON rate FOR EACH ROW EXECUTE FUNCTION announce();
INSERT INTO rate VALUES (2);
SELECT DISTINCT percent, (SELECT count(*) FROM outbox) FROM account, rate;
