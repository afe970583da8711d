package io.shardfold.internal.routine.value;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A statement that is being given values in place of some of its expressions. */
public final class Rewrite {
    private final Request original;
    private final Splice text;
    private final List<Parameter> parameters;

    /** The columns that must keep the name which a replaced expression gave them. */
    private final Map<Span, String> labels = new HashMap<>();

    public Rewrite(Request original) {
        this.original = original;
        this.text = new Splice(original.source().canonical());
        this.parameters = new ArrayList<>(original.parameters());
    }

    /** For SQL that is yet to be written, with {@link #request(String)}. */
    public static Rewrite empty() {
        return new Rewrite(new Request(Source.canonical(""), List.of(), ResultOptions.asText(0)));
    }

    /** SQL that gives the value. */
    public String bind(Value value) {
        Type type = value.type();
        if (type.isRecord() && !value.isNull()) {
            return type.fields().isEmpty()
                    ? "ROW(" + SqlText.list(value.fields(), this::bind) + ")"
                    : "(SELECT shardfold_record FROM (SELECT %s) shardfold_record)".formatted(columnsOf(value));
        }
        if (type.equals(Type.UNKNOWN) || type.isRecord() || type.name().equals("void")) {
            return "(" + value.literal() + ")";
        }
        parameters.add(new Parameter.Untyped(value.text()));
        return "CAST($%d AS %s)".formatted(parameters.size(), type.sql());
    }

    /** A select list with the fields of a row. */
    public String columnsOf(Value row) {
        List<Value> values = row.fields();
        return SqlText.list(
                values.size(),
                i -> bind(values.get(i)) + " AS "
                        + Quote.name(row.type().fields().get(i).name()));
    }

    /** SQL for the rows of a table, as {@link #select} takes them. */
    public String bind(Table table) {
        return bind(new Value(Type.plain("jsonb"), table.json()));
    }

    /** A query that gives a table's rows in their order. */
    public String select(Table table) {
        return select(table.rowType(), bind(table), false);
    }

    /** The same for any number of rows. A numbered query has each row's number as a last column. */
    public String select(HeldValues rows, boolean numbered) throws SQLException {
        if (rows.areFew()) {
            return select(rows.type(), bind(Table.of(rows.type(), rows.all())), numbered);
        }
        parameters.add(rows.jsonOfRows());
        return selectEach(rows.type(), "unnest(CAST($%d AS jsonb[]))".formatted(parameters.size()), numbered);
    }

    /** The same, given SQL for the rows' {@link Table#json()}. */
    public static String select(Type row, String rows, boolean numbered) {
        return selectEach(row, "pg_catalog.jsonb_array_elements(" + rows + ")", numbered);
    }

    private static String selectEach(Type row, String function, boolean numbered) {
        String columns = columns(row, "shardfold_rows.fields") + (numbered ? ", shardfold_rows.ordinality" : "");
        return "SELECT %s FROM %s WITH ORDINALITY shardfold_rows (fields)".formatted(columns, function);
    }

    private static String columns(Type row, String json) {
        return SqlText.list(
                row.fields().size(),
                i -> read(json, i, row.fields().get(i).type()) + " AS "
                        + Quote.name(row.fields().get(i).name()));
    }

    /** SQL for one field of a row that is given as JSON. */
    public static String read(String json, int position, Type type) {
        if (!type.isRecord()) {
            String text = json + " ->> " + position;
            return type.isDomain()
                    ? SqlText.readDomain(text, type.sql(), type.base())
                    : SqlText.read(text, type.equals(Type.UNKNOWN) ? "text" : type.sql());
        }
        return "(SELECT shardfold_record FROM (VALUES (%s -> %d)) shardfold_json (fields), LATERAL (SELECT %s) shardfold_record WHERE shardfold_json.fields <> 'null')"
                .formatted(json, position, columns(type, "shardfold_json.fields"));
    }

    public void replace(Span span, String sql) {
        text.replace(span, " " + sql + " ");
    }

    /** The same for an expression that gives its column this name, if it is a whole item of a select list. */
    public void replace(Expr expr, String sql, String label) {
        replace(expr.span(), sql);
        labels.put(expr.span(), label);
    }

    public void insert(int offset, String sql) {
        text.insert(offset, " " + sql + " ");
    }

    /** A part of the statement, with the changes so far. */
    public String text(Span span) {
        return text.text(span);
    }

    /** The whole statement. {@code root} is its tree, or that of the part that was changed. */
    public Request request(Object root) {
        Walk.visit(root, part -> {
            if (part instanceof Query.Select select) {
                select.items().forEach(this::keepLabel);
            } else if (part instanceof Write write && write.returning() != null) {
                write.returning().items().forEach(this::keepLabel);
            }
            return true;
        });
        labels.clear();
        return request(text.text());
    }

    private void keepLabel(Query.Item item) {
        Expr expr = item.expr();
        while (!labels.containsKey(expr.span())
                && (expr instanceof Expr.Cast || Exprs.is(expr, "[]") || Exprs.is(expr, "COLLATE"))) {
            expr = expr.operands().get(0);
        }
        String label = labels.get(expr.span());
        if (item.alias() == null && label != null) {
            text.replace(item.span(), text.text(item.span()) + " AS " + Quote.name(label) + " ");
        }
    }

    /** Another statement with the same parameters. */
    public Request request(String sql) {
        return new Request(Source.canonical(sql), List.copyOf(parameters), original.options());
    }
}
