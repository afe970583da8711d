package io.shardfold.cli;

import io.shardfold.cli.csv.CsvImport;
import io.shardfold.cli.csv.Notation;
import io.shardfold.cli.text.Amounts;
import io.shardfold.cli.text.TextFile;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code shardfold import}. */
@Command(
        name = "import",
        description = {
            "Loads a CSV file into a table or view: every row, or none.",
            "The header names the columns, in any order and letter case."
        })
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class ImportCommand extends DatabaseCommand {
    @Parameters(index = "0", paramLabel = "TABLE", description = "The table or view, as you would write it in SQL.")
    private String table;

    @Parameters(
            index = "1",
            paramLabel = "FILE",
            description = "Its fields may be separated by commas, semicolons, tabs or bars.")
    private Path file;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "The encoding of a file without a byte-order mark. The default is UTF-8.")
    private Charset encoding = StandardCharsets.UTF_8;

    @Option(
            names = "--decimal",
            paramLabel = "point|comma",
            description = "The decimal mark. The other mark may then group thousands.")
    private Notation.@Nullable Decimal decimal;

    @Option(names = "--date-order", paramLabel = "dmy|mdy", description = "How to read a date such as 01/02/2024.")
    private Notation.@Nullable DateOrder dateOrder;

    @Option(
            names = "--null",
            paramLabel = "TEXT",
            description = "A further spelling of NULL, such as n/a. May be repeated.")
    private List<String> nulls = new ArrayList<>();

    @Option(names = "--skip-unknown", description = "Leave out the file's columns that the table does not have.")
    private boolean skipUnknown;

    @Override
    public Integer call() throws IOException, SQLException {
        CsvImport.Summary summary;
        try (TextFile text = TextFile.open(file, encoding);
                Connection connection = connect();
                ProgressBar bar = ProgressBar.onTerminal(err())) {
            summary = new CsvImport(connection, new Notation(decimal, dateOrder, Set.copyOf(nulls)), skipUnknown)
                    .load(text, table, rows -> bar.show(text.bytesRead(), text.size(), Amounts.count(rows, "row")));
        }
        if (json) {
            out().println(Json.object("table", table, "rows", summary.rows(), "notes", summary.notes()));
        } else {
            summary.notes().forEach(err()::println);
            out().println("Imported " + Amounts.count(summary.rows(), "row") + " into " + table + ".");
        }
        return Main.OK;
    }
}
