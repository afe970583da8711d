SELECT n.*, r.first_bucket, r.last_bucket
FROM ({nodes}) n
LEFT JOIN shardfold.bucket_range r ON r.node_id = n.id
ORDER BY n.id
