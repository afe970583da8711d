ALTER TABLE customer ADD COLUMN name text;
UPDATE customer SET name = split_part(email, '@', 1);
ALTER TABLE customer ALTER COLUMN name SET NOT NULL;

DO $$
BEGIN
    IF to_regclass('reply_by_ticket') IS NULL THEN
        CREATE INDEX reply_by_ticket ON reply (ticket_id);
    END IF;
END
$$;
