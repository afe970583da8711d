-- It is made with its identity, and confined like any other sequence.
SELECT c.oid, 0, placed.oid, 0::oid, quote_ident(c.relname), c.oid::regclass::text, NULL, NULL,
    ARRAY[[format('CALL shardfold.confine_sequence(%L, %L, NULL)', c.oid::regclass, s.seqtypid::regtype),
           NULL]]
FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid
    JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'i'
    JOIN placed ON placed.oid = d.refobjid
