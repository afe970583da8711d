-- Labels are added in their order, so the one before is there. A first label goes before whichever is the oldest.
SELECT e.oid, rank() OVER labels, e.enumtypid, 0::oid, quote_literal(e.enumlabel), e.enumtypid::regtype::text,
    format('ALTER TYPE %s ADD VALUE %L%s', e.enumtypid::regtype, e.enumlabel,
        coalesce(' AFTER ' || quote_literal(lag(e.enumlabel) OVER labels),
            (SELECT ' BEFORE ' || quote_literal(enumlabel) FROM pg_enum
             WHERE enumtypid = e.enumtypid AND oid < e.oid ORDER BY enumsortorder LIMIT 1))),
    NULL, NULL::text[]
FROM pg_enum e WHERE e.enumtypid = ANY ({scope})
WINDOW labels AS (PARTITION BY e.enumtypid ORDER BY e.enumsortorder)
