-- The triggers that enforce foreign keys, which DISABLE TRIGGER ALL turns off. Their names differ between servers.
SELECT oid, 0, oid, 0::oid, '', oid::regclass::text, NULL, NULL,
    ARRAY[[CASE WHEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = placed.oid AND tgisinternal AND tgenabled = 'D')
                THEN format('CALL shardfold.enable_key_triggers(%L, false)', oid::regclass) END,
           format('CALL shardfold.enable_key_triggers(%L, true)', oid::regclass)]]
FROM placed
