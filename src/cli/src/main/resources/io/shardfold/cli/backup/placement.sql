-- The calls that place functions and tables as they are placed now. A default may call a distributed function.
SELECT format('SELECT create_distributed_function(%L, %L);', function, '$' || (key_argument + 1))
FROM shardfold.distributed_function
UNION ALL
SELECT format(E'SELECT CASE WHEN key IS NULL THEN create_reference_table(name) ELSE create_distributed_table(name, key) END\n'
    'FROM (VALUES\n%s) tables (name, key);',
    string_agg(format('    (%L::regclass, %L::text)', relation, key_column), E',\n' ORDER BY relation::text))
FROM shardfold.wanted_placement JOIN pg_class ON pg_class.oid = relation
HAVING count(*) > 0
