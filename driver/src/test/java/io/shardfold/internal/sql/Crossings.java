package io.shardfold.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Nearly valid SQL, for tests that nothing but an SQLException comes of it. */
public final class Crossings {
    /** Statements for the readers of schema changes. */
    public static final List<String> DDL = """
            CREATE UNLOGGED TABLE IF NOT EXISTS s.t (a int CONSTRAINT k PRIMARY KEY RELY DISABLE, b text NOT NULL NOT ENFORCED, LIKE u)
            CREATE TABLE t (a int REFERENCES u (b) ON DELETE SET NULL DISABLED NORELY, UNIQUE (a, b) ENABLE NOVALIDATE, CHECK (a > 0))
            CREATE TEMP TABLE t PARTITION OF u (CONSTRAINT c CHECK (true) ENFORCED) FOR VALUES IN (1)
            ALTER TABLE IF EXISTS ONLY t ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES u NOT VALID RELY, DROP CONSTRAINT k CASCADE
            ALTER TABLE t ALTER CONSTRAINT k DISABLE RELY, VALIDATE CONSTRAINT f, ADD COLUMN c int UNIQUE DISABLE DEFAULT 1
            ALTER TABLE t * ALTER COLUMN a SET DATA TYPE bigint USING a + 1, ALTER b TYPE text COLLATE "C", ALTER c SET NOT NULL
            ALTER TABLE t RENAME COLUMN a TO b
            ALTER TABLE t DETACH PARTITION u CONCURRENTLY
            CREATE UNIQUE INDEX CONCURRENTLY i ON t (lower(a)) WHERE b
            CREATE OR REPLACE TEMPORARY VIEW v AS SELECT 1
            DROP TABLE IF EXISTS t, pg_temp.u CASCADE
            ALTER ROLE r IN DATABASE d SET a.b TO 'c'
            GRANT SELECT (a) ON TABLE t TO r""".lines().toList();

    private static final List<String> JOINTS =
            List.of("", "", "", " ", "'", "E'\\", "U&\"", "$", "?", ";", ",", "/*", "(", ")", "]", "\0", "1e");

    private Crossings() {}

    /** Each is the start of one statement and the end of another, the same in every run. */
    public static List<String> of(List<String> statements, int count) {
        Random random = new Random(1);
        List<String> crossed = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String head = statements.get(random.nextInt(statements.size()));
            String tail = statements.get(random.nextInt(statements.size()));
            crossed.add(head.substring(0, random.nextInt(head.length() + 1))
                    + JOINTS.get(random.nextInt(JOINTS.size()))
                    + tail.substring(random.nextInt(tail.length() + 1)));
        }
        return crossed;
    }

    /** The statements as a fuzzer's first inputs. */
    public static Stream<byte[]> seeds(List<String> statements) {
        return statements.stream().map(sql -> sql.getBytes(UTF_8));
    }
}
