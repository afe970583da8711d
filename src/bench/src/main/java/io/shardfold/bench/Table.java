package io.shardfold.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The figures of one section. */
final class Table {
    private final List<String> lines = new ArrayList<>();

    Table(String title, String method, String... columns) {
        lines.add("### " + title + "\n\n" + method + "\n");
        add(columns);
        lines.add("|---" + "|--:".repeat(columns.length - 1) + "|");
    }

    void add(String... cells) {
        lines.add("| " + String.join(" | ", cells) + " |");
    }

    String markdown() {
        return String.join("\n", lines);
    }

    /** About three significant digits: more would be noise. */
    static String number(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
    }
}
