CREATE TABLE accounts (tenant int, id bigserial, name text, PRIMARY KEY (tenant, id));
INSERT INTO accounts (tenant, name) SELECT i, 'early ' || i FROM generate_series(1, 4) i;
SELECT create_distributed_table('accounts', 'tenant');

COPY accounts (tenant, name) FROM stdin;
5	copied 5
6	copied 6
\.
