SELECT a.attrelid, a.attnum, a.attrelid, 0::oid, quote_ident(a.attname), a.attrelid::regclass::text,
    format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s)', alter_column, mode, d.objid::regclass),
    format('%s SET GENERATED %s', alter_column, mode), NULL::text[]
FROM placed JOIN pg_attribute a ON a.attrelid = placed.oid AND a.attidentity <> ''
    JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum
        AND d.classid = d.refclassid AND d.objsubid = 0 AND d.deptype = 'i',
    format('ALTER TABLE %s ALTER COLUMN %I', a.attrelid::regclass, a.attname) alter_column,
    concat(CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END) mode
