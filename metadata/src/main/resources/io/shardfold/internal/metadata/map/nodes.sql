SELECT n.id, n.host, n.port, n.database, r.first_bucket, r.last_bucket
FROM shardfold.node n
LEFT JOIN shardfold.bucket_range r ON r.node_id = n.id
ORDER BY n.id
