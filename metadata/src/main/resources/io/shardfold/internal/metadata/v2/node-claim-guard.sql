-- Claims move with their bucket, as rows do.
ALTER TABLE shardfold.claim ADD CONSTRAINT shardfold_claim_bucket
    CHECK ((shardfold.bucket(digest) + tableoid::int8 * 4096)::shardfold.accepted_bucket IS NOT NULL) NOT VALID;
