-- Enums, domains, composites and ranges. A base type needs C code, and so comes from an extension or not at all.
SELECT t.oid, 0, 0::oid, t.typnamespace, quote_ident(t.typname), t.oid::regtype::text,
    CASE t.typtype
    WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
        (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    WHEN 'd' THEN format('CREATE DOMAIN %s AS %s%s', t.oid::regtype, format_type(t.typbasetype, t.typtypmod),
        ' COLLATE ' || nullif(t.typcollation, 0)::regcollation)
    WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.oid::regtype,
        (SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod),
                    ' COLLATE ' || nullif(attcollation, 0)::regcollation), ', ' ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = t.typrelid AND NOT attisdropped))
    ELSE (SELECT format('CREATE TYPE %s AS RANGE (%s)', t.oid::regtype, concat_ws(', ',
                'SUBTYPE = ' || r.rngsubtype::regtype,
                format('SUBTYPE_OPCLASS = %s.%I', o.opcnamespace::regnamespace, o.opcname),
                'COLLATION = ' || nullif(r.rngcollation, 0)::regcollation,
                'SUBTYPE_DIFF = ' || nullif(r.rngsubdiff::oid, 0)::regproc,
                'MULTIRANGE_TYPE_NAME = ' || r.rngmultitypid::regtype))
          FROM pg_range r JOIN pg_opclass o ON o.oid = r.rngsubopc WHERE r.rngtypid = t.oid)
    END,
    NULL,
    ARRAY[[format('ALTER DOMAIN %s SET DEFAULT ', t.oid::regtype) || pg_get_expr(t.typdefaultbin, 0),
           format('ALTER DOMAIN %s DROP DEFAULT', t.oid::regtype)],
          [CASE WHEN t.typnotnull THEN format('ALTER DOMAIN %s SET NOT NULL', t.oid::regtype) END,
           format('ALTER DOMAIN %s DROP NOT NULL', t.oid::regtype)]]
FROM pg_type t
WHERE t.oid = ANY ({scope}) AND t.typtype IN ('e', 'd', 'c', 'r') AND t.typnamespace IN (SELECT oid FROM user_schema)
    AND ('pg_type'::regclass, t.oid) NOT IN (TABLE implied)
