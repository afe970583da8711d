package io.shardfold.internal.write.joinview;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.SqlText;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One table of a join view. In our SQL it and all its columns go by numbered names, so that the user's expressions,
 * which stand in the same query, can see nothing but the view.
 */
record Member(int number, Relation relation, boolean only) {
    /** A column of a member. */
    record Field(Member member, Column column) {
        String sql() {
            return member.alias()
                    + '.'
                    + member.columnAlias(member.relation.columns().indexOf(column));
        }

        boolean isShardKey() {
            Relation.Key key = member.relation.key();
            return key != null && key.column().equals(column.name());
        }
    }

    /** If not, it is a reference table or a view of some, and is only read. */
    boolean isSharded() {
        return relation.key() != null;
    }

    List<Field> fields() {
        return relation.columns().stream()
                .map(column -> new Field(this, column))
                .toList();
    }

    Field field(String name) {
        return new Field(this, relation.column(name).orElseThrow());
    }

    Field shardKey() {
        return field(Objects.requireNonNull(relation.key()).column());
    }

    /** Whether two of them are the same table, of which one statement cannot write a row twice. */
    static boolean repeatsTable(List<Member> members) {
        return members.stream().map(member -> member.relation.oid()).distinct().count() < members.size();
    }

    /** Also an expression for its whole row. */
    String alias() {
        return "shardfold_t" + number;
    }

    /** The table under its alias, as the target of a write. */
    String target() {
        return (only ? "ONLY " : "") + relation.sqlName() + " AS " + alias();
    }

    /** An entry of FROM that reads the table. */
    String scan() {
        return target() + columnAliases();
    }

    /** A join that has the same names as {@link #scan}, for one given row. */
    String unpack(String row) {
        return " CROSS JOIN pg_catalog.unnest(ARRAY[" + row + "]) AS " + alias() + columnAliases();
    }

    /** The column in which a query passes on the row. */
    String rowColumn() {
        return "row_" + number;
    }

    /** An expression for where a row is. The partitions of a table each have their own ctids. */
    String address() {
        return alias() + ".tableoid, " + alias() + ".ctid";
    }

    /** The columns in which a query passes on the {@link #address}. */
    String addressColumns() {
        return "table_" + number + ", ctid_" + number;
    }

    /** The items of a select list that fill the {@link #addressColumns}. */
    String addressItems() {
        return "%1$s.tableoid AS table_%2$s, %1$s.ctid AS ctid_%2$s".formatted(alias(), number);
    }

    /** The condition that this table's row is the one whose address a row of another query holds. */
    String isAt(String query) {
        return "%1$s.tableoid = %2$s.table_%3$s AND %1$s.ctid = %2$s.ctid_%3$s".formatted(alias(), query, number);
    }

    private String columnAliases() {
        return " (" + SqlText.list(relation.columns().size(), this::columnAlias) + ")";
    }

    private String columnAlias(int position) {
        return alias() + '_' + position;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Member member && member.number == number;
    }

    @Override
    public int hashCode() {
        return number;
    }
}
