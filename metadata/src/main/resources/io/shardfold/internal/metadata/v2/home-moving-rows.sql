-- When all clients learnt that this table's rows change their shard keys, and so move between nodes. NULL if none has.
ALTER TABLE shardfold.placement ADD COLUMN rows_move_since timestamptz;

-- Open to all, since a role can move a row through a view with no right on its table. It only makes clients take more care.
CREATE FUNCTION shardfold.note_moving_rows(target regclass) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    UPDATE shardfold.placement SET rows_move_since = clock_timestamp() WHERE relation = target AND rows_move_since IS NULL
$$;
