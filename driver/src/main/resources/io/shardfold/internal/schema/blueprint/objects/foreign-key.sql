-- Only PostgreSQL 18 has conenforced.
SELECT c.oid, 0, c.conrelid, 0::oid, quote_ident(c.conname), c.conrelid::regclass::text,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', c.conrelid::regclass, c.conname, pg_get_constraintdef(c.oid)),
    concat_ws(' ', 'ALTER TABLE', c.conrelid::regclass, 'ALTER CONSTRAINT', quote_ident(c.conname),
        CASE WHEN c.condeferred THEN 'INITIALLY DEFERRED' WHEN c.condeferrable THEN 'DEFERRABLE'
             ELSE 'NOT DEFERRABLE' END,
        CASE to_jsonb(c) ->> 'conenforced' WHEN 'true' THEN 'ENFORCED' WHEN 'false' THEN 'NOT ENFORCED' END),
    ARRAY[[CASE WHEN c.convalidated
                THEN format('ALTER TABLE %s VALIDATE CONSTRAINT %I', c.conrelid::regclass, c.conname) END,
           NULL]]
FROM placed JOIN pg_constraint c ON c.conrelid = placed.oid
WHERE c.contype = 'f' AND c.conparentid = 0
