-- The latest move of buckets that each node took part in. Home commits a move first, so a client that sees a new id here
-- asks the node whether it has committed too, before it sends it a statement.
CREATE TABLE shardfold.handover (
    node_id integer PRIMARY KEY REFERENCES shardfold.node ON DELETE CASCADE,
    id uuid NOT NULL DEFAULT pg_catalog.gen_random_uuid()
);
GRANT SELECT ON shardfold.handover TO PUBLIC;

-- As in format 1, but with larger batches, since fewer clients wait for them.
CREATE OR REPLACE FUNCTION shardfold.shardfold_rebalance(batch_rows integer DEFAULT 50000)
RETURNS void
RETURN shardfold.admin_command('shardfold_rebalance', batch_rows::text);

CREATE OR REPLACE FUNCTION shardfold.shardfold_drain_node(
    host text, port integer, database text DEFAULT NULL, batch_rows integer DEFAULT 50000)
RETURNS void
RETURN shardfold.admin_command('shardfold_drain_node', host, port::text, database, batch_rows::text);

CREATE OR REPLACE FUNCTION shardfold.shardfold_isolate_key(table_name regclass, key text, batch_rows integer DEFAULT 50000)
RETURNS void
RETURN shardfold.admin_command('shardfold_isolate_key', table_name::oid::text, key, batch_rows::text);

CREATE OR REPLACE FUNCTION shardfold.shardfold_isolate_key(table_name regclass, key bigint, batch_rows integer DEFAULT 50000)
RETURNS void
RETURN shardfold.shardfold_isolate_key(table_name, key::text, batch_rows);

CREATE OR REPLACE FUNCTION shardfold.shardfold_isolate_key(table_name regclass, key uuid, batch_rows integer DEFAULT 50000)
RETURNS void
RETURN shardfold.shardfold_isolate_key(table_name, key::text, batch_rows);
