-- The relations and types that hold xml at any depth, and the functions that return one of those.
SELECT oid::int8, relname FROM pg_class WHERE oid = ANY ({scope}) AND shardfold.holds_xml(reltype)
UNION ALL
SELECT oid::int8, typname FROM pg_type WHERE oid = ANY ({scope}) AND shardfold.holds_xml(oid)
UNION ALL
SELECT oid::int8, proname FROM pg_proc
WHERE oid = ANY ({scope}) AND EXISTS (SELECT FROM unnest(proallargtypes || prorettype) type WHERE shardfold.holds_xml(type))
