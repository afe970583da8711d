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

    /** Has one of pgjdbc's arrays ask now what it would ask its connection later, when another session may have that. */
    public static void lookUpType(Array array) throws SQLException {
        array.getBaseType();
        array.getBaseTypeName();
        try {
            ((BaseConnection) field("connection").get(array))
                    .getTypeInfo()
                    .getArrayDelimiter(field("oid").getInt(array));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this version of pgjdbc is not supported", e);
        }
    }

    private static java.lang.reflect.Field field(String name) throws NoSuchFieldException {
        java.lang.reflect.Field field = PgArray.class.getDeclaredField(name);
        field.setAccessible(true);
        return field;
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
