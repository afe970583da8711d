-- The standbys that may serve reads. Home's id is 0.
CREATE TABLE shardfold.replica (
    node_id int NOT NULL CHECK (node_id >= 0),
    host text NOT NULL,
    port int NOT NULL CHECK (port BETWEEN 1 AND 65535),
    PRIMARY KEY (node_id, host, port)
);

CREATE VIEW shardfold.replicas AS SELECT node_id, host, port FROM shardfold.replica ORDER BY node_id, host, port;
GRANT SELECT ON shardfold.replica, shardfold.replicas TO PUBLIC;

CREATE FUNCTION shardfold.shardfold_add_replica(node_id integer, host text, port integer) RETURNS void
RETURN shardfold.admin_command('shardfold_add_replica', node_id::text, host, port::text);

CREATE FUNCTION shardfold.shardfold_remove_replica(node_id integer, host text, port integer) RETURNS void
RETURN shardfold.admin_command('shardfold_remove_replica', node_id::text, host, port::text);
