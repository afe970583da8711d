SELECT oid, 0, contypid, 0::oid, quote_ident(conname), contypid::regtype::text,
    format('ALTER DOMAIN %s ADD CONSTRAINT %I %s', contypid::regtype, conname, definition), NULL,
    ARRAY[[CASE WHEN validated THEN format('ALTER DOMAIN %s VALIDATE CONSTRAINT %I', contypid::regtype, conname) END,
           NULL]]
FROM printed_constraint WHERE contypid = ANY ({scope}) AND contype = 'c'
