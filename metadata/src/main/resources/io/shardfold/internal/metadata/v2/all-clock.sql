-- One now() for a transaction on all servers. The server on which it began keeps its time, and the driver hands that to
-- the others: in a statement's text, and for stored code in the setting shardfold.now.
--
-- Any role can change a setting, and must not backdate what triggers record or policies compare. So the server that
-- reads the time seals it, with a secret that all servers share. A node gets home's when it joins.
CREATE TABLE shardfold.clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret uuid NOT NULL DEFAULT gen_random_uuid()
);
REVOKE ALL ON shardfold.clock FROM PUBLIC;
INSERT INTO shardfold.clock DEFAULT VALUES;

-- 32 hexadecimal digits, and then the time.
CREATE FUNCTION shardfold.seal_time(secret uuid, microseconds text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN left(encode(sha256(uuid_send(secret) || decode(microseconds, 'escape')), 'hex'), 32) || microseconds;

CREATE FUNCTION shardfold.sealed_now() RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN shardfold.seal_time(secret, (extract(epoch FROM now()) * 1000000)::bigint::text) FROM shardfold.clock;
END $$;

CREATE FUNCTION shardfold.unseal_time(sealed text) RETURNS timestamptz
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF sealed IS DISTINCT FROM (SELECT shardfold.seal_time(secret, substr(sealed, 33)) FROM shardfold.clock) THEN
        RAISE insufficient_privilege USING MESSAGE = 'shardfold.now holds a time that no server of this cluster has sealed',
            HINT = 'Leave the setting to the driver.';
    END IF;
    RETURN timestamptz 'epoch' + (substr(sealed, 33) || ' microseconds')::interval;
END $$;

CREATE FUNCTION shardfold.transaction_time() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
    RETURN CASE WHEN current_setting('shardfold.now', true) <> ''
        THEN shardfold.unseal_time(current_setting('shardfold.now', true)) ELSE now() END;

-- The time at which a statement began that has been under way for so many microseconds, but not before the transaction.
CREATE FUNCTION shardfold.seal_statement_time(elapsed bigint, OUT began timestamptz, OUT sealed text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    began := greatest(now(), clock_timestamp() - greatest(elapsed, 0) * interval '1 microsecond');
    sealed := shardfold.seal_time(secret, (extract(epoch FROM began) * 1000000)::bigint::text) FROM shardfold.clock;
END $$;

-- The driver gives each server of a statement that time, in the setting shardfold.statement_time.
CREATE FUNCTION shardfold.statement_timestamp() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
    RETURN CASE WHEN current_setting('shardfold.statement_time', true) <> ''
        THEN shardfold.unseal_time(current_setting('shardfold.statement_time', true)) ELSE statement_timestamp() END;

-- What each reading of the clock gives in a transaction that began at a given time. They have the names of PostgreSQL's
-- own, so that a column which is named after one keeps its name.
CREATE FUNCTION shardfold.now(timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE RETURN $1;
CREATE FUNCTION shardfold.transaction_timestamp(timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE RETURN $1;
CREATE FUNCTION shardfold."current_timestamp"(timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE RETURN $1;
CREATE FUNCTION shardfold."localtimestamp"(timestamptz) RETURNS timestamp LANGUAGE sql STABLE PARALLEL SAFE RETURN $1::timestamp;
CREATE FUNCTION shardfold."current_date"(timestamptz) RETURNS date LANGUAGE sql STABLE PARALLEL SAFE RETURN $1::date;
CREATE FUNCTION shardfold."current_time"(timestamptz) RETURNS timetz LANGUAGE sql STABLE PARALLEL SAFE RETURN $1::timetz;
CREATE FUNCTION shardfold."localtime"(timestamptz) RETURNS time LANGUAGE sql STABLE PARALLEL SAFE RETURN $1::time;
CREATE FUNCTION shardfold.age(timestamptz, timestamptz) RETURNS interval LANGUAGE sql STABLE PARALLEL SAFE
    RETURN age($1::date::timestamptz, $2);
CREATE FUNCTION shardfold.age(timestamptz, timestamp) RETURNS interval LANGUAGE sql STABLE PARALLEL SAFE
    RETURN age($1::date::timestamp, $2);
CREATE FUNCTION shardfold.age(timestamptz, xid) RETURNS int LANGUAGE sql STABLE RETURN age($2);
