-- ON CONFLICT, also where the clashing row can be on another node.
CREATE TABLE counter (site int, page text, hits int, seen timestamptz DEFAULT now(), PRIMARY KEY (site, page));
SELECT create_distributed_table('counter', 'site');
CREATE TABLE account (id int PRIMARY KEY, email text CONSTRAINT one_email UNIQUE, nick text, logins int DEFAULT 0, active boolean DEFAULT true);
CREATE UNIQUE INDEX one_nick ON account (lower(nick)) WHERE active;
SELECT create_distributed_table('account', 'id');
INSERT INTO account SELECT n, 'e' || n, 'Nick' || n FROM generate_series(1, 12) n;

-- case: a-conflict-on-the-shard-key-stays-on-its-node
INSERT INTO counter SELECT n, 'home', 1 FROM generate_series(1, 8) n;
-- nodes: 1
INSERT INTO counter VALUES (1, 'home', 5) ON CONFLICT (site, page) DO UPDATE SET hits = counter.hits + excluded.hits, site = excluded.site RETURNING hits;
INSERT INTO counter AS c SELECT n, 'home', n FROM generate_series(1, 12) n ON CONFLICT ON CONSTRAINT counter_pkey DO UPDATE SET hits = c.hits + excluded.hits, seen = DEFAULT;
SELECT count(DISTINCT seen), sum(hits) FROM counter;
INSERT INTO counter VALUES (2, 'home', 0), (3, 'new', 0), (4, 'home', 0), (20, 'new', 0) ON CONFLICT DO NOTHING RETURNING site;
INSERT INTO counter VALUES (2, 'home', 0), (3, 'home', 0), (2, 'home', 0) ON CONFLICT (site, page) DO UPDATE SET hits = 0;
INSERT INTO counter VALUES (2, 'home', 0), (3, 'home', 0), (4, 'home', 0) ON CONFLICT (site, page) DO UPDATE SET hits = (SELECT count(*) FROM account) RETURNING site, hits;
INSERT INTO counter VALUES (2, 'home', 0), (3, 'home', 0) ON CONFLICT (hits) DO NOTHING;

-- case: do-update-can-move-a-row
INSERT INTO counter VALUES (5, 'home', 0), (6, 'home', 0), (7, 'home', 0), (30, 'home', 0) ON CONFLICT (site, page) DO UPDATE SET site = counter.site + 100, hits = excluded.hits RETURNING site, hits;
SELECT site FROM counter WHERE site IN (5, 6, 7, 30, 105, 106, 107) ORDER BY 1;

-- case: do-nothing-across-nodes
INSERT INTO account VALUES (21, 'e1'), (22, 'e2'), (23, 'e3'), (24, 'new'), (25, 'new'), (26, 'new'), (27, NULL), (28, NULL) ON CONFLICT (email) DO NOTHING RETURNING id;
INSERT INTO account VALUES (29, 'e4') ON CONFLICT ON CONSTRAINT one_email DO NOTHING RETURNING *;
INSERT INTO account VALUES (30, 'fresh', 'NICK5') ON CONFLICT (email) DO NOTHING;

-- case: without-a-target-every-key-decides
INSERT INTO account VALUES (1, 'first'), (31, 'first'), (32, 'e6'), (33, 'other', 'nick7'), (34, 'other'), (34, 'last'), (35, 'last') ON CONFLICT DO NOTHING RETURNING id, email;

-- case: do-update-across-nodes
INSERT INTO account (id, email, logins) VALUES (41, 'e1', 1), (42, 'e2', 2), (43, 'e3', 3), (44, 'e44', 4) ON CONFLICT (email) DO UPDATE SET logins = account.logins + excluded.logins WHERE excluded.logins > 1 RETURNING id, logins;
INSERT INTO account (id, email) SELECT id + 1000, email FROM account WHERE email IS NOT NULL ON CONFLICT (email) DO UPDATE SET logins = account.logins + 1;
INSERT INTO account VALUES (45, 'twice'), (46, 'twice'), (47, 'twice') ON CONFLICT (email) DO UPDATE SET logins = 0;
INSERT INTO account VALUES (45, 'e5'), (46, 'e5') ON CONFLICT (email) DO UPDATE SET logins = 0;
SELECT * FROM account ORDER BY id;

-- case: partial-and-expression-indexes
INSERT INTO account (id, nick, active) VALUES (51, 'NICK8', true), (52, 'NICK9', false), (53, 'nick10', true) ON CONFLICT (lower(nick)) WHERE active DO UPDATE SET nick = excluded.nick RETURNING id, nick;

-- case: the-proposed-key-is-seen-and-can-be-taken
INSERT INTO account VALUES (61, 'e6'), (62, 'e7'), (63, 'e8') ON CONFLICT (email) DO UPDATE SET logins = excluded.id RETURNING id, logins;
INSERT INTO account VALUES (64, 'e9'), (65, 'e10'), (66, 'e11'), (12, 'e12') ON CONFLICT (email) DO UPDATE SET id = excluded.id, nick = (excluded.*)::text RETURNING *;
SELECT email FROM account WHERE id IN (9, 10, 11, 64, 65, 66) ORDER BY 1;

-- case: inside-a-transaction
BEGIN;
INSERT INTO account VALUES (70, 'pending');
INSERT INTO account VALUES (71, 'pending'), (72, 'e1') ON CONFLICT (email) DO UPDATE SET logins = -1 RETURNING id;
ROLLBACK;
SELECT count(*) FROM account WHERE logins = -1;

-- case: generated-ids-and-generated-keys
CREATE TABLE tag (id serial PRIMARY KEY, name text, folded text GENERATED ALWAYS AS (lower(name)) STORED UNIQUE, uses int DEFAULT 1);
SELECT create_distributed_table('tag', 'id');
INSERT INTO tag (name) VALUES ('a'), ('b'), ('c');
INSERT INTO tag VALUES (DEFAULT, 'A', DEFAULT), (DEFAULT, 'B', DEFAULT), (DEFAULT, 'C', DEFAULT), (DEFAULT, 'D', DEFAULT) ON CONFLICT (folded) DO UPDATE SET uses = tag.uses + 1 RETURNING *;

-- case: do-update-draws-from-home
CREATE SEQUENCE versions;
INSERT INTO counter VALUES (1, 'home', 0), (2, 'home', 0), (40, 'home', 0), (3, 'home', 0) ON CONFLICT (site, page) DO UPDATE SET hits = nextval('versions') RETURNING site, hits;
INSERT INTO counter VALUES (41, 'home', 0), (41, 'home', 0) ON CONFLICT (site, page) DO UPDATE SET hits = nextval('versions');

-- case: a-holder-without-a-key
CREATE TABLE badge (owner int, code text UNIQUE);
SELECT create_distributed_table('badge', 'owner');
INSERT INTO badge VALUES (NULL, 'a'), (1, 'b');
INSERT INTO badge VALUES (2, 'a'), (NULL, 'b') ON CONFLICT (code) DO UPDATE SET owner = excluded.owner RETURNING *;

-- case: DO UPDATE sets the key from a WITH entry
CREATE TABLE quote (article int PRIMARY KEY, amount int);
SELECT create_distributed_table('quote', 'article');
INSERT INTO quote VALUES (1, 10), (2, 20);
WITH bid AS (SELECT 7 AS article, 5 AS amount) INSERT INTO quote VALUES (1, 0), (3, 0)
    ON CONFLICT (article) DO UPDATE SET (article, amount) = (TABLE bid) RETURNING *;
WITH top AS (SELECT max(article) AS n FROM quote) INSERT INTO quote VALUES (2, 0)
    ON CONFLICT (article) DO UPDATE SET article = excluded.article + 10 WHERE quote.amount > (TABLE top) RETURNING *;
TABLE quote;
