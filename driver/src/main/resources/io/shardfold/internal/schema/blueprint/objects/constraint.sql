-- All but foreign keys, NOT NULL, the keys that a partition has from its parent, and the checks that only declare a
-- constraint. A check stays when its table is attached to a parent, and from then on follows the parent's.
SELECT c.oid, 0, c.conrelid, 0::oid, quote_ident(c.conname), c.conrelid::regclass::text,
    CASE WHEN c.coninhcount = 0 THEN
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', c.conrelid::regclass, c.conname, c.definition) END,
    NULL,
    ARRAY[[CASE WHEN c.contype = 'c' AND c.validated AND c.coninhcount = 0
                THEN format('ALTER TABLE %s VALIDATE CONSTRAINT %I', c.conrelid::regclass, c.conname) END,
           NULL]]
FROM placed JOIN printed_constraint c ON c.conrelid = placed.oid
WHERE (c.contype = 'c' OR (c.contype IN ('p', 'u', 'x') AND c.coninhcount = 0)) AND c.oid NOT IN (TABLE declaration)
