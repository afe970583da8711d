package io.shardfold.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgArray;

/**
 * An array whose result set does not lead to a server's own connection. It is a {@link PgArray} because applications
 * cast to that, and because pgjdbc sends only those in binary.
 */
final class ShardfoldArray extends PgArray {
    private final ShardfoldConnection owner;
    private final PgArray array;

    ShardfoldArray(ShardfoldConnection owner, PgArray array) throws SQLException {
        super(owner.home(), 0, (String) null);
        this.owner = owner;
        this.array = array;
    }

    @Override
    public @Nullable Object getArrayImpl(long index, int count, @Nullable Map<String, Class<?>> map)
            throws SQLException {
        return array.getArrayImpl(index, count, map);
    }

    @Override
    public ResultSet getResultSetImpl(long index, int count, @Nullable Map<String, Class<?>> map) throws SQLException {
        return ShardfoldResultSet.ofDriver(owner, array.getResultSetImpl(index, count, map));
    }

    @Override
    public int getBaseType() throws SQLException {
        return array.getBaseType();
    }

    @Override
    public String getBaseTypeName() throws SQLException {
        return array.getBaseTypeName();
    }

    @Override
    public boolean isBinary() {
        return array.isBinary();
    }

    @Override
    public byte @Nullable [] toBytes() {
        return array.toBytes();
    }

    @Override
    public @Nullable String toString() {
        return array.toString();
    }

    /** Keeps the elements, which are only memory: a statement that was given this array binds it when it runs. */
    @Override
    public void free() {}
}
