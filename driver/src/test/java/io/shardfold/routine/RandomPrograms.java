package io.shardfold.routine;

import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes PL/pgSQL blocks that always end, and that note what they see in the table {@code trace}. Their results depend on no
 * order that SQL leaves open.
 */
final class RandomPrograms {
    static final String[] SCHEMA = {
        """
        CREATE TABLE stock (shop int, item int, amount int CHECK (amount < 40), total bigint, PRIMARY KEY (shop, item));
        CREATE TABLE tally (item int PRIMARY KEY, changes int);
        CREATE TABLE trace (seen text)""", "SELECT create_distributed_table('stock', 'shop'), create_distributed_table('tally', 'item')", """
        INSERT INTO stock SELECT n % 5, n % 4, n FROM generate_series(1, 12) n;
        CREATE FUNCTION of_item(i int) RETURNS int LANGUAGE sql STABLE AS 'SELECT max(amount) FROM stock WHERE item = i';
        CREATE FUNCTION of_shop(s int) RETURNS int LANGUAGE sql STABLE AS 'SELECT min(amount) FROM stock WHERE shop = s';
        CREATE FUNCTION items(most int) RETURNS SETOF int LANGUAGE plpgsql AS $$
        BEGIN RETURN QUERY SELECT DISTINCT item FROM stock WHERE amount <= most ORDER BY 1 LIMIT 2; END $$;
        CREATE PROCEDURE take(i int, INOUT n int) LANGUAGE plpgsql AS $$
        BEGIN UPDATE stock SET amount = amount - 1 WHERE item = i; GET DIAGNOSTICS n = ROW_COUNT; END $$;
        CREATE FUNCTION tallied() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO tally VALUES (coalesce(NEW.item, OLD.item), 1) ON CONFLICT (item) DO UPDATE SET changes = tally.changes + 1;
            RETURN NULL;
        END $$;
        CREATE FUNCTION totalled() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN NEW.total := (SELECT sum(amount) FROM stock); RETURN CASE WHEN NEW.amount <> 3 THEN NEW END; END $$;
        CREATE TRIGGER tallied AFTER INSERT OR UPDATE OR DELETE ON stock FOR EACH ROW EXECUTE FUNCTION tallied();
        CREATE TRIGGER totalled BEFORE INSERT ON stock FOR EACH ROW EXECUTE FUNCTION totalled()"""
    };

    private static final int DEEPEST = 3;
    private final Random random;

    RandomPrograms(long seed) {
        this.random = new Random(seed);
    }

    String next() {
        return """
                DO $$
                DECLARE a int := %d; b int := %d; list int[] := '{1,2}'; r record; s stock; notes text := '';
                BEGIN
                <<whole>> BEGIN %s EXCEPTION WHEN OTHERS THEN notes := notes || SQLSTATE; END;
                INSERT INTO trace SELECT concat_ws(' ', notes, a, b, list, s, count(*)) FROM stock;
                END $$""".formatted(random.nextInt(5), random.nextInt(5), statements(0, 4));
    }

    private String statements(int depth, int count) {
        return Stream.generate(() -> depth < DEEPEST && random.nextInt(3 + depth) < 2 ? compound(depth + 1) : simple())
                .limit(count)
                .collect(Collectors.joining("\nnotes := concat(notes, ' ', FOUND, a);\n", "\n", "\n"));
    }

    private String compound(int depth) {
        String body = statements(depth, 2);
        String jump = oneOf("", "", "EXIT WHEN ?;", "CONTINUE WHEN ?;", "EXIT whole WHEN ?;");
        return fill(oneOf(
                                "IF ? THEN @ ELSIF ? THEN @ END IF;",
                                "CASE # WHEN 0, 1, 2 THEN @ WHEN 3, 4 THEN @ END CASE;",
                                "FOR i IN REVERSE 4..# BY 2 LOOP a := i; ! @ END LOOP;",
                                "FOR r IN SELECT * FROM stock WHERE item = # ORDER BY shop LIMIT 2 LOOP b := r.shop; ! @ END LOOP;",
                                "FOR a IN SELECT * FROM items(# * 3) LOOP ! @ END LOOP;",
                                "FOREACH b IN ARRAY list[1:2] LOOP ! @ END LOOP;",
                                "DECLARE n int := 0; a int := b; BEGIN WHILE n < 2 LOOP n := n + 1; ! @ END LOOP; END;",
                                "BEGIN @ EXCEPTION WHEN OTHERS THEN notes := notes || SQLSTATE; END;",
                                "BEGIN @ EXCEPTION WHEN integrity_constraint_violation OR no_data_found THEN a := 1; WHEN raise_exception THEN b := 2; RAISE; END;")
                        .replace("!", jump))
                .replace("@", body);
    }

    private String simple() {
        return fill(oneOf(
                "a := #;",
                "b := 4 / #;",
                "list[# + 1] := #;",
                "s.amount := # * 1.5;",
                "SELECT * INTO s FROM stock WHERE item = # ORDER BY shop DESC;",
                "SELECT shop, item INTO STRICT a, b FROM stock WHERE amount = # + 4;",
                "PERFORM FROM stock WHERE of_item(item) > # * 3;",
                "INSERT INTO stock VALUES (#, #, #) RETURNING * INTO s;",
                "INSERT INTO stock VALUES (#, 4, #), (#, 3, 1) ON CONFLICT DO NOTHING;",
                "INSERT INTO stock VALUES (#, #, 5) ON CONFLICT (shop, item) DO UPDATE SET amount = stock.amount + excluded.amount;",
                "UPDATE stock SET amount = amount + # * 4 WHERE item = #; GET DIAGNOSTICS b = ROW_COUNT;",
                "UPDATE stock SET shop = # WHERE shop = # AND item = #;",
                "DELETE FROM stock WHERE shop = # AND item <= # RETURNING item INTO a;",
                "EXECUTE 'SELECT count(*) FROM stock WHERE shop <> $1 AND item = ' || # INTO b USING #;",
                "CALL take(#, a);",
                "IF ? THEN RAISE 'at %', a; END IF;"));
    }

    /** Puts a condition for each {@code ?}, and a number from 0 to 4, or NULL, for each {@code #}. */
    private String fill(String template) {
        String withConditions = Pattern.compile("\\?")
                .matcher(template)
                .replaceAll(
                        mark -> oneOf("FOUND", "# < #", "s IS NULL", "EXISTS (SELECT FROM tally WHERE changes = #)"));
        return Pattern.compile("#").matcher(withConditions).replaceAll(mark -> "(abs(%s) %% 5)"
                .formatted(oneOf(
                        "a",
                        "b",
                        "a + 1",
                        "a + b",
                        "1",
                        "2",
                        "3",
                        "list[2]",
                        "coalesce(of_item(a), 0)",
                        "of_shop(b)")));
    }

    private String oneOf(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
