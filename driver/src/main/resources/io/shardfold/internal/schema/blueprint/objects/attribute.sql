SELECT c.oid, a.attnum, c.reltype, 0::oid, quote_ident(a.attname), c.reltype::regtype::text,
    format('ALTER TYPE %s ADD ATTRIBUTE %I %s', c.reltype::regtype, a.attname, type),
    format('ALTER TYPE %s ALTER ATTRIBUTE %I TYPE %s', c.reltype::regtype, a.attname, type), NULL::text[]
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND NOT a.attisdropped,
    concat(format_type(a.atttypid, a.atttypmod), ' COLLATE ' || nullif(a.attcollation, 0)::regcollation) type
WHERE c.oid = ANY (ARRAY(SELECT typrelid FROM pg_type WHERE oid = ANY ({scope}))) AND c.relkind = 'c'
