-- All but foreign keys, NOT NULL, what a partition has from its parent, and the checks that only declare a constraint.
SELECT c.oid, 0, c.conrelid, 0::oid, quote_ident(c.conname), c.conrelid::regclass::text,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', c.conrelid::regclass, c.conname, pg_get_constraintdef(c.oid)), NULL,
    ARRAY[[CASE WHEN c.contype = 'c' AND c.convalidated
                THEN format('ALTER TABLE %s VALIDATE CONSTRAINT %I', c.conrelid::regclass, c.conname) END,
           NULL]]
FROM placed JOIN pg_constraint c ON c.conrelid = placed.oid
WHERE c.contype IN ('c', 'p', 'u', 'x') AND c.coninhcount = 0 AND c.oid NOT IN (TABLE declaration)
