package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** What the planner asks of the servers. It does no I/O of its own. */
public interface PlannerCatalog {
    /** Has home check a statement without running it, and gives its columns' names. Errors are PostgreSQL's own. */
    List<String> validate(Source statement) throws SQLException;

    /** The columns of a query or of RETURNING, with their exact types. */
    List<ColumnType> describe(Source statement) throws SQLException;

    /** Whether PostgreSQL can hash the values of a type, given as SQL. */
    boolean canHash(String type) throws SQLException;

    /** Roughly how large a table is, on all servers together. */
    long bytes(Relation table) throws SQLException;

    /** The columns of a large sharded table in which most of a node's rows have a value of their own, as far as is known. */
    Set<String> variedColumns(Relation table) throws SQLException;

    /** Whether an index finds a table's rows by all these columns. */
    boolean isIndexed(Relation table, List<String> columns) throws SQLException;

    /** How many rows home expects of a query over its own tables. */
    long rows(Source query) throws SQLException;

    /** The same for a query of one sharded table, by the statistics of one node. Empty if that does not answer at once. */
    OptionalLong rowsOnNodes(Source query) throws SQLException;

    /** The columns of the primary key of a table on home, given its name as SQL. None if the key is deferrable. */
    List<String> primaryKey(String table) throws SQLException;

    /** The condition that row-level security puts on the rows that the current role reads, updates or deletes, if it puts any. */
    Optional<String> rowFilter(Relation table, Source.Kind use) throws SQLException;

    /** Whether the current role may read a relation. */
    boolean mayRead(Relation relation) throws SQLException;
}
