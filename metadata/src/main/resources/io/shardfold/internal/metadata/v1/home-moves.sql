-- What the cluster remembers about growing and shrinking.

-- Nodes that a rebalance must not fill: a drained one keeps no bucket, an isolated one keeps only this bucket.
CREATE TABLE shardfold.reserved_node (
    node_id integer PRIMARY KEY REFERENCES shardfold.node ON DELETE CASCADE,
    bucket integer UNIQUE
);

-- The latest rebalance, drain or isolation. Each batch of buckets is counted in the transaction that moves it.
CREATE TABLE shardfold.last_move (
    operation text NOT NULL,
    pid integer,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    buckets_done integer NOT NULL DEFAULT 0,
    buckets_total integer NOT NULL,
    rows_done bigint NOT NULL DEFAULT 0,
    rows_total bigint NOT NULL,
    bytes_done bigint NOT NULL DEFAULT 0,
    bytes_total bigint NOT NULL,
    longest_pause_ms bigint NOT NULL DEFAULT 0
);

-- A mover that was killed cannot clear its pid, but its session is gone.
CREATE VIEW shardfold.move_progress AS
SELECT operation, EXISTS (SELECT FROM pg_catalog.pg_stat_activity a WHERE a.pid = m.pid) AS running,
       started_at, updated_at, buckets_done, buckets_total, rows_done, rows_total, bytes_done, bytes_total,
       longest_pause_ms
FROM shardfold.last_move m;

GRANT SELECT ON shardfold.reserved_node, shardfold.move_progress TO PUBLIC;
