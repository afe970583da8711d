package io.shardfold.internal.pg;

import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgArray;

/**
 * An array whose result set does not lead to a server's own connection. It is a {@link PgArray} because applications
 * cast to that, and because pgjdbc sends only those in binary.
 */
public final class DetachedArray extends PgArray {
    /** Makes a result set of the driver's of one of pgjdbc's. */
    public interface RowsWrapper {
        ResultSet wrap(ResultSet rows) throws SQLException;
    }

    private final PgArray array;
    private final RowsWrapper wrapper;

    /** Takes one of pgjdbc's own arrays. */
    public DetachedArray(Connection home, Array array, RowsWrapper wrapper) throws SQLException {
        super((BaseConnection) home, 0, (String) null);
        this.array = (PgArray) array;
        this.wrapper = wrapper;
    }

    public static boolean isArrayOfPgjdbc(Object value) {
        return value instanceof PgArray;
    }

    @Override
    public @Nullable Object getArrayImpl(long index, int count, @Nullable Map<String, Class<?>> map)
            throws SQLException {
        return array.getArrayImpl(index, count, map);
    }

    @Override
    public ResultSet getResultSetImpl(long index, int count, @Nullable Map<String, Class<?>> map) throws SQLException {
        return wrapper.wrap(array.getResultSetImpl(index, count, map));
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
