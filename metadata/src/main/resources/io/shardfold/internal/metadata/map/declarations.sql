SELECT relation::int8, name, type, columns, rely, parent::int8, parent_columns
FROM shardfold.declarations
WHERE relation = ANY ({scope}) AND applies AND NOT (enabled AND enforced)
ORDER BY id
