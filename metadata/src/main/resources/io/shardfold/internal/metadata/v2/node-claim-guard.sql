-- Claims move with their bucket, as rows do. The check is planned for every write, so it spells out shardfold.bucket.
ALTER TABLE shardfold.claim ADD CONSTRAINT shardfold_claim_bucket
    CHECK (((pg_catalog.uuid_hash(digest) & 4095) + tableoid::int8 * 4096)::shardfold.accepted_bucket IS NOT NULL) NOT VALID;
