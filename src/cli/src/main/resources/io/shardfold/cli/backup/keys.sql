-- The foreign keys for which home has only a stand-in, and then the calls for those that were told to cross servers.
SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s;', k.relation::regclass, k.name, definition)
FROM shardfold.foreign_keys k JOIN shardfold.all_constraints USING (id)
WHERE stands_in AND NOT inherited
UNION ALL
SELECT format('SELECT shardfold_allow_crossing(%L, %L);', relation::regclass, name)
FROM shardfold.foreign_keys
WHERE enforcement = 'CROSSING' AND child_sharded AND parent_sharded AND NOT inherited
