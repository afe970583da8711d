DO $$ BEGIN ALTER TABLE accounts ADD COLUMN label text; END $$;
UPDATE accounts SET label = upper(name);
ALTER TABLE accounts ALTER label SET NOT NULL;
