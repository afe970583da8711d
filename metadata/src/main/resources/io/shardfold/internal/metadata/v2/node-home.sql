-- The one database that may use this node: its cluster's id, its server's system identifier and its OID.
-- A copy of home differs in one of the last two, and a promoted standby in neither.
CREATE TABLE shardfold.home (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    identity text NOT NULL
);
GRANT SELECT ON shardfold.home TO PUBLIC;
