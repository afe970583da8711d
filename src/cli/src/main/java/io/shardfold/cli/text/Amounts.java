package io.shardfold.cli.text;

import java.util.List;
import java.util.Locale;

/** Numbers as people write them. */
public final class Amounts {
    private static final List<String> UNITS = List.of("bytes", "kB", "MB", "GB", "TB");

    private Amounts() {}

    /** Such as "1 row" or "2,500 rows". */
    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    public static String size(long bytes) {
        int unit = 0;
        long amount = bytes;
        while (amount >= 10 * 1024 && unit < UNITS.size() - 1) {
            amount /= 1024;
            unit++;
        }
        return amount + " " + UNITS.get(unit);
    }
}
