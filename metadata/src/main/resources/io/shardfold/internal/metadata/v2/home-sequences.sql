-- Names the log record that covers the latest value of a sequence, by the last value that it covers. NULL if the
-- catalog's owner cannot read the sequence, or the caller cannot draw from it.
CREATE FUNCTION shardfold.sequence_mark(sequence regclass) RETURNS text
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    step numeric := (SELECT seqincrement FROM pg_sequence WHERE seqrelid = sequence);
    covered numeric;
BEGIN
    IF step IS NULL OR pg_is_other_temp_schema((SELECT relnamespace FROM pg_class WHERE oid = sequence)) THEN
        RETURN NULL;
    END IF;
    IF NOT has_sequence_privilege(shardfold.caller(), sequence, 'USAGE, SELECT, UPDATE') THEN
        PERFORM FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = sequence AND deptype = 'i'
            AND has_any_column_privilege(shardfold.caller(), refobjid, 'INSERT, UPDATE');
        IF NOT FOUND THEN
            RETURN NULL;
        END IF;
    END IF;
    EXECUTE format('SELECT last_value + log_cnt * $1 FROM %s', sequence) INTO covered USING step;
    -- A session changes the sequence just before it writes the record. This waits until it has done both.
    PERFORM pg_sequence_last_value(sequence);
    RETURN concat_ws(':', sequence::oid, pg_relation_filenode(sequence), covered);
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END $$;

-- Whether nothing on this server can be lost any more.
CREATE FUNCTION shardfold.is_flushed() RETURNS boolean LANGUAGE sql
RETURN current_setting('synchronous_standby_names') = '' AND pg_current_wal_insert_lsn() <= pg_current_wal_flush_lsn();

-- The marks of these sequences, or for NULL of all that the transaction has used, with "?" for one that has none.
CREATE FUNCTION shardfold.sequence_marks(sequences regclass[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sequence regclass;
    marks text;
BEGIN
    IF sequences IS NULL THEN
        sequences := ARRAY(
            SELECT relation FROM pg_locks JOIN pg_sequence ON seqrelid = relation
            WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock');
    END IF;
    FOREACH sequence IN ARRAY sequences LOOP
        marks := concat_ws(' ', marks, coalesce(shardfold.sequence_mark(sequence), '?'));
    END LOOP;
    RETURN coalesce(marks, '');
END $$;
