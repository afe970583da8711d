package io.shardfold.internal.admin;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row of a report, as text. The function's SQL definition names and casts the columns. */
record ReportRow(List<@Nullable String> values) {
    static ReportRow of(@Nullable Object... values) {
        List<@Nullable String> texts = new ArrayList<>();
        for (Object value : values) {
            texts.add(value == null ? null : value.toString());
        }
        return new ReportRow(texts);
    }
}
