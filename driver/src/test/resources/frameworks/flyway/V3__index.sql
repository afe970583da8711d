CREATE INDEX CONCURRENTLY accounts_by_label ON accounts (label);
