SELECT p.oid, 0, p.polrelid, 0::oid, quote_ident(p.polname), p.polrelid::regclass::text,
    format('CREATE POLICY %I ON %s AS %s FOR %s %s', p.polname, p.polrelid::regclass,
        CASE WHEN p.polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
        CASE p.polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE'
            ELSE 'ALL' END,
        clauses),
    format('ALTER POLICY %I ON %s %s', p.polname, p.polrelid::regclass, clauses), NULL::text[]
FROM placed JOIN pg_policy p ON p.polrelid = placed.oid,
    concat_ws(' ', 'TO',
        (SELECT string_agg(role, ', ' ORDER BY role)
         FROM unnest(p.polroles) r, coalesce(nullif(r, 0)::regrole::text, 'PUBLIC') role),
        'USING (' || pg_get_expr(p.polqual, p.polrelid) || ')',
        'WITH CHECK (' || pg_get_expr(p.polwithcheck, p.polrelid) || ')') clauses
