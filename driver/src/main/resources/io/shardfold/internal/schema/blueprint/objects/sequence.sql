-- Values are drawn on home alone, so a node's copy is used up from the start.
SELECT c.oid, 0, 0::oid, c.relnamespace, quote_ident(c.relname), c.oid::regclass::text,
    format('CREATE SEQUENCE %s', c.oid::regclass), NULL,
    ARRAY[[format('CALL shardfold.confine_sequence(%L, %L, NULL)', c.oid::regclass, s.seqtypid::regtype),
           NULL],
          [(SELECT format('ALTER SEQUENCE %s OWNED BY %s.%I', c.oid::regclass, a.attrelid::regclass, a.attname)
            FROM pg_depend d JOIN placed ON placed.oid = d.refobjid
                JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
            WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.refclassid = d.classid),
           format('ALTER SEQUENCE %s OWNED BY NONE', c.oid::regclass)]]
FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid
WHERE c.oid = ANY ({scope}) AND c.relnamespace IN (SELECT oid FROM user_schema) AND ('pg_class'::regclass, c.oid) NOT IN (TABLE implied)
