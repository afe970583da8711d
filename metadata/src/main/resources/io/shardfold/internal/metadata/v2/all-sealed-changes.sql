-- A role may change a reference table on home without the rights to repeat that on a copy: under a policy, with grants on
-- some columns, or through a view, a cascade or a SECURITY DEFINER function. Nor may it see the whole rows. So home seals
-- such a change, the driver carries it unread, and the node makes it as the table's owner.

-- Encrypts, and likewise decrypts, with SHA-256 in counter mode.
CREATE FUNCTION shardfold.cipher(secret uuid, nonce bytea, data bytea) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN (
    SELECT substr(varbit_send(('x' || encode(data, 'hex'))::varbit # ('x' || encode(substr(
        string_agg(sha256(uuid_send(secret) || '\x00'::bytea || nonce || int4send(block)), '' ORDER BY block),
        1, length(data)), 'hex'))::varbit), 5)
    FROM generate_series(0, length(data) / 32) block);

CREATE FUNCTION shardfold.signature(secret uuid, data bytea) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
    RETURN sha256(uuid_send(secret) || '\x01'::bytea || sha256(data));
