-- The admin functions. The driver does their work, since only it can reach the nodes. These definitions let home
-- resolve a call and evaluate its arguments, however it is written, and hand them to the driver as text.

-- The calls that the running statement has asked for. The driver starts the list, so no other client has one.
CREATE FUNCTION shardfold.admin_calls(function text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF coalesce(current_setting('shardfold.admin_calls', true), '') = '' THEN
        RAISE '% was called where the Shardfold driver cannot see it', function USING ERRCODE = '0A001',
            HINT = 'Call it in a SELECT statement of its own, on a jdbc:shardfold: connection.';
    END IF;
    RETURN current_setting('shardfold.admin_calls');
END $$;

-- Notes a call that the driver carries out when the statement has ended.
CREATE FUNCTION shardfold.admin_command(VARIADIC call text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('shardfold.admin_calls', (shardfold.admin_calls(call[1]) || to_jsonb(call::text))::text, true);
END $$;

-- The rows of a call whose result the statement needs, each as an array of text. If the driver has not supplied them
-- yet, this stops the statement with the call as the error's detail; the driver answers and runs the statement again.
CREATE FUNCTION shardfold.admin_report(VARIADIC call text[]) RETURNS SETOF jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    commands jsonb := shardfold.admin_calls(call[1]);
    answers jsonb := current_setting('shardfold.admin_answers');
BEGIN
    IF answers = '[]' AND commands <> '[]' THEN
        RAISE '% cannot follow another admin function in one statement', call[1] USING ERRCODE = '0A001',
            HINT = 'Call it in a statement of its own.';
    ELSIF answers = '[]' THEN
        RAISE 'the driver is asked for %', call[1] USING ERRCODE = 'SF001', DETAIL = call::text;
    END IF;
    PERFORM set_config('shardfold.admin_answers', (answers - 0)::text, true);
    RETURN QUERY SELECT jsonb_array_elements(answers -> 0);
END $$;

-- These two let the driver record a change for the object's owner, who need not own the catalog.
CREATE FUNCTION shardfold.place(target regclass, new_kind text, key text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(target);
    DELETE FROM shardfold.placement WHERE relation = target;
    INSERT INTO shardfold.placement (relation, kind, key_column) SELECT target, new_kind, key WHERE new_kind <> 'local';
$$;

CREATE FUNCTION shardfold.declare_function(target regprocedure, argument integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_proc WHERE oid = target AND pg_has_role(shardfold.caller(), proowner, 'USAGE')) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of function %s', target);
    END IF;
    DELETE FROM shardfold.distributed_function WHERE function = target::text;
    INSERT INTO shardfold.distributed_function (function, key_argument)
    SELECT target::text, argument WHERE argument IS NOT NULL;
END $$;

CREATE FUNCTION shardfold.shardfold_add_node(host text, port integer, database text DEFAULT NULL) RETURNS integer
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.admin_calls('shardfold_add_node');
    SELECT id
    FROM CAST(nextval('shardfold.node_id_seq') AS integer) id,
         shardfold.admin_command('shardfold_add_node', id::text, host, port::text, database)
$$;

CREATE FUNCTION shardfold.shardfold_update_node(node_id integer, host text, port integer, database text DEFAULT NULL)
RETURNS void
RETURN shardfold.admin_command('shardfold_update_node', node_id::text, host, port::text, database);

CREATE FUNCTION shardfold.shardfold_remove_node(host text, port integer, database text DEFAULT NULL) RETURNS void
RETURN shardfold.admin_command('shardfold_remove_node', host, port::text, database);

CREATE FUNCTION shardfold.shardfold_drain_node(
    host text, port integer, database text DEFAULT NULL, batch_rows integer DEFAULT 20000) RETURNS void
RETURN shardfold.admin_command('shardfold_drain_node', host, port::text, database, batch_rows::text);

CREATE FUNCTION shardfold.shardfold_undrain_node(host text, port integer, database text DEFAULT NULL) RETURNS void
RETURN shardfold.admin_command('shardfold_undrain_node', host, port::text, database);

CREATE FUNCTION shardfold.shardfold_rebalance(batch_rows integer DEFAULT 20000) RETURNS void
RETURN shardfold.admin_command('shardfold_rebalance', batch_rows::text);

CREATE FUNCTION shardfold.shardfold_isolate_key(table_name regclass, key text, batch_rows integer DEFAULT 20000)
RETURNS void
RETURN shardfold.admin_command('shardfold_isolate_key', table_name::oid::text, key, batch_rows::text);

CREATE FUNCTION shardfold.shardfold_isolate_key(table_name regclass, key bigint, batch_rows integer DEFAULT 20000)
RETURNS void
RETURN shardfold.shardfold_isolate_key(table_name, key::text, batch_rows);

CREATE FUNCTION shardfold.shardfold_isolate_key(table_name regclass, key uuid, batch_rows integer DEFAULT 20000)
RETURNS void
RETURN shardfold.shardfold_isolate_key(table_name, key::text, batch_rows);

CREATE FUNCTION shardfold.create_distributed_table(
    table_name regclass, distribution_column text, distribution_type text DEFAULT 'hash',
    colocate_with text DEFAULT 'default', shard_count integer DEFAULT NULL) RETURNS void
RETURN shardfold.admin_command('create_distributed_table', table_name::oid::text, distribution_column,
    distribution_type, nullif(nullif(colocate_with, 'default'), 'none')::regclass::oid::text, shard_count::text);

CREATE FUNCTION shardfold.shardfold_distribute(distribution_column text, VARIADIC table_names regclass[]) RETURNS void
RETURN shardfold.admin_command(
    VARIADIC ARRAY['shardfold_distribute', distribution_column] || table_names::oid[]::text[]);

CREATE FUNCTION shardfold.create_reference_table(table_name regclass) RETURNS void
RETURN shardfold.admin_command('create_reference_table', table_name::oid::text);

CREATE FUNCTION shardfold.undistribute_table(table_name regclass, cascade_via_foreign_keys boolean DEFAULT false)
RETURNS void
RETURN shardfold.admin_command('undistribute_table', table_name::oid::text, cascade_via_foreign_keys::text);

CREATE FUNCTION shardfold.create_distributed_function(
    function_name regprocedure, distribution_arg_name text DEFAULT NULL, colocate_with text DEFAULT 'default',
    force_delegation boolean DEFAULT NULL) RETURNS void
RETURN shardfold.admin_command('create_distributed_function', function_name::oid::text, distribution_arg_name,
    nullif(nullif(colocate_with, 'default'), 'none')::regclass::oid::text);

CREATE FUNCTION shardfold.run_command_on_workers(command text, parallel boolean DEFAULT true)
RETURNS TABLE (nodename text, nodeport integer, success boolean, result text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT r ->> 1, (r ->> 2)::integer, (r ->> 3)::boolean, r ->> 4
    FROM shardfold.admin_report('run_command_on_workers', command, parallel::text) r
$$;

-- A node holds one part of each table, under the table's own name, so a node's id stands for both shard ids.
CREATE FUNCTION shardfold.run_command_on_colocated_placements(
    table_name1 regclass, table_name2 regclass, command text, parallel boolean DEFAULT true)
RETURNS TABLE (nodename text, nodeport integer, shardid1 bigint, shardid2 bigint, success boolean, result text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT r ->> 1, (r ->> 2)::integer, (r ->> 0)::bigint, (r ->> 0)::bigint, (r ->> 3)::boolean, r ->> 4
    FROM shardfold.admin_report('run_command_on_colocated_placements',
        table_name1::oid::text, table_name2::oid::text, command, parallel::text) r
$$;

CREATE FUNCTION shardfold.shardfold_rebalance_plan()
RETURNS TABLE (source_node integer, target_node integer, buckets integer, row_count bigint, bytes bigint)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT (r ->> 0)::integer, (r ->> 1)::integer, (r ->> 2)::integer, (r ->> 3)::bigint, (r ->> 4)::bigint
    FROM shardfold.admin_report('shardfold_rebalance_plan') r
$$;

CREATE FUNCTION shardfold.shardfold_node_sizes()
RETURNS TABLE (node_id integer, host text, port integer, database text, state text, buckets integer,
               row_estimate bigint, bytes bigint, in_doubt integer)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT (r ->> 0)::integer, r ->> 1, (r ->> 2)::integer, r ->> 3, r ->> 4, (r ->> 5)::integer,
           (r ->> 6)::bigint, (r ->> 7)::bigint, (r ->> 8)::integer
    FROM shardfold.admin_report('shardfold_node_sizes') r
$$;

CREATE FUNCTION shardfold.shardfold_verify()
RETURNS TABLE (kind text, node_id integer, object text, problem text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT r ->> 0, (r ->> 1)::integer, r ->> 2, r ->> 3 FROM shardfold.admin_report('shardfold_verify') r
$$;
