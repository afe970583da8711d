CREATE TABLE countries (code text PRIMARY KEY, name text NOT NULL);
CREATE TABLE users (user_id bigint PRIMARY KEY, name text NOT NULL, country text NOT NULL REFERENCES countries);
CREATE TABLE subscriptions (user_id bigint PRIMARY KEY REFERENCES users, plan text NOT NULL);
CREATE TABLE events (
    user_id bigint NOT NULL REFERENCES users,
    at timestamp NOT NULL,
    kind text NOT NULL,
    amount numeric(8, 2));
CREATE INDEX ON events (user_id, at);
CREATE VIEW accounts AS SELECT u.user_id, u.name, s.plan FROM users u JOIN subscriptions s ON s.user_id = u.user_id;

SELECT setseed(0.5);
INSERT INTO countries VALUES ('BR', 'Brazil'), ('DE', 'Germany'), ('IN', 'India'), ('JP', 'Japan'), ('US', 'United States');
INSERT INTO users SELECT n, 'user ' || n, (ARRAY['BR', 'DE', 'IN', 'JP', 'US'])[1 + n % 5] FROM generate_series(1, 5000) n;
INSERT INTO subscriptions SELECT user_id, CASE WHEN user_id % 10 = 0 THEN 'pro' ELSE 'free' END FROM users;
INSERT INTO events
SELECT user_id, at,
       CASE WHEN luck < 0.03 THEN 'purchase' WHEN luck < 0.15 THEN 'cart' ELSE 'view' END,
       CASE WHEN luck < 0.03 THEN round((5 + random() * 200)::numeric, 2) END
FROM (SELECT 1 + floor(random() * 5000) AS user_id, timestamp '2025-01-01' + n * interval '1 minute' AS at, random() AS luck
      FROM generate_series(1, 100000) n) AS drawn;
ANALYZE;
