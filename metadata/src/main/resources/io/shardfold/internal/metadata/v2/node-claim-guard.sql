-- Claims move with their bucket, as rows do.
ALTER TABLE shardfold.claim ADD CONSTRAINT shardfold_claim_bucket CHECK (digest::shardfold.accepted_uuid IS NOT NULL) NOT VALID;
