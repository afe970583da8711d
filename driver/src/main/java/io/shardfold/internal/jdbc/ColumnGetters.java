package io.shardfold.internal.jdbc;

import java.io.InputStream;
import java.io.Reader;
import java.math.BigDecimal;
import java.net.URL;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.Ref;
import java.sql.ResultSet;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.Calendar;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The getters of a result set that need nothing but the row: pgjdbc converts every value. */
abstract class ColumnGetters implements ResultSet {
    /** The result set of pgjdbc's that is on the current row. */
    abstract ResultSet row() throws SQLException;

    @Override
    public @Nullable String getString(int column) throws SQLException {
        return row().getString(column);
    }

    @Override
    public boolean getBoolean(int column) throws SQLException {
        return row().getBoolean(column);
    }

    @Override
    public byte getByte(int column) throws SQLException {
        return row().getByte(column);
    }

    @Override
    public short getShort(int column) throws SQLException {
        return row().getShort(column);
    }

    @Override
    public int getInt(int column) throws SQLException {
        return row().getInt(column);
    }

    @Override
    public long getLong(int column) throws SQLException {
        return row().getLong(column);
    }

    @Override
    public float getFloat(int column) throws SQLException {
        return row().getFloat(column);
    }

    @Override
    public double getDouble(int column) throws SQLException {
        return row().getDouble(column);
    }

    @Override
    @Deprecated
    public @Nullable BigDecimal getBigDecimal(int column, int scale) throws SQLException {
        return row().getBigDecimal(column, scale);
    }

    @Override
    public byte @Nullable [] getBytes(int column) throws SQLException {
        return row().getBytes(column);
    }

    @Override
    public @Nullable Date getDate(int column) throws SQLException {
        return row().getDate(column);
    }

    @Override
    public @Nullable Time getTime(int column) throws SQLException {
        return row().getTime(column);
    }

    @Override
    public @Nullable Timestamp getTimestamp(int column) throws SQLException {
        return row().getTimestamp(column);
    }

    @Override
    public @Nullable InputStream getAsciiStream(int column) throws SQLException {
        return row().getAsciiStream(column);
    }

    @Override
    @Deprecated
    public @Nullable InputStream getUnicodeStream(int column) throws SQLException {
        return row().getUnicodeStream(column);
    }

    @Override
    public @Nullable InputStream getBinaryStream(int column) throws SQLException {
        return row().getBinaryStream(column);
    }

    @Override
    public @Nullable String getString(String label) throws SQLException {
        return row().getString(label);
    }

    @Override
    public boolean getBoolean(String label) throws SQLException {
        return row().getBoolean(label);
    }

    @Override
    public byte getByte(String label) throws SQLException {
        return row().getByte(label);
    }

    @Override
    public short getShort(String label) throws SQLException {
        return row().getShort(label);
    }

    @Override
    public int getInt(String label) throws SQLException {
        return row().getInt(label);
    }

    @Override
    public long getLong(String label) throws SQLException {
        return row().getLong(label);
    }

    @Override
    public float getFloat(String label) throws SQLException {
        return row().getFloat(label);
    }

    @Override
    public double getDouble(String label) throws SQLException {
        return row().getDouble(label);
    }

    @Override
    @Deprecated
    public @Nullable BigDecimal getBigDecimal(String label, int scale) throws SQLException {
        return row().getBigDecimal(label, scale);
    }

    @Override
    public byte @Nullable [] getBytes(String label) throws SQLException {
        return row().getBytes(label);
    }

    @Override
    public @Nullable Date getDate(String label) throws SQLException {
        return row().getDate(label);
    }

    @Override
    public @Nullable Time getTime(String label) throws SQLException {
        return row().getTime(label);
    }

    @Override
    public @Nullable Timestamp getTimestamp(String label) throws SQLException {
        return row().getTimestamp(label);
    }

    @Override
    public @Nullable InputStream getAsciiStream(String label) throws SQLException {
        return row().getAsciiStream(label);
    }

    @Override
    @Deprecated
    public @Nullable InputStream getUnicodeStream(String label) throws SQLException {
        return row().getUnicodeStream(label);
    }

    @Override
    public @Nullable InputStream getBinaryStream(String label) throws SQLException {
        return row().getBinaryStream(label);
    }

    @Override
    public @Nullable Object getObject(String label) throws SQLException {
        return getObject(findColumn(label));
    }

    @Override
    public @Nullable Reader getCharacterStream(int column) throws SQLException {
        return row().getCharacterStream(column);
    }

    @Override
    public @Nullable Reader getCharacterStream(String label) throws SQLException {
        return row().getCharacterStream(label);
    }

    @Override
    public @Nullable BigDecimal getBigDecimal(int column) throws SQLException {
        return row().getBigDecimal(column);
    }

    @Override
    public @Nullable BigDecimal getBigDecimal(String label) throws SQLException {
        return row().getBigDecimal(label);
    }

    @Override
    public @Nullable Ref getRef(int column) throws SQLException {
        return row().getRef(column);
    }

    @Override
    public @Nullable Object getObject(String label, Map<String, Class<?>> map) throws SQLException {
        return getObject(findColumn(label), map);
    }

    @Override
    public @Nullable Ref getRef(String label) throws SQLException {
        return row().getRef(label);
    }

    @Override
    public @Nullable Blob getBlob(String label) throws SQLException {
        return getBlob(findColumn(label));
    }

    @Override
    public @Nullable Clob getClob(String label) throws SQLException {
        return getClob(findColumn(label));
    }

    @Override
    public @Nullable Array getArray(String label) throws SQLException {
        return getArray(findColumn(label));
    }

    @Override
    public @Nullable Date getDate(int column, Calendar calendar) throws SQLException {
        return row().getDate(column, calendar);
    }

    @Override
    public @Nullable Date getDate(String label, Calendar calendar) throws SQLException {
        return row().getDate(label, calendar);
    }

    @Override
    public @Nullable Time getTime(int column, Calendar calendar) throws SQLException {
        return row().getTime(column, calendar);
    }

    @Override
    public @Nullable Time getTime(String label, Calendar calendar) throws SQLException {
        return row().getTime(label, calendar);
    }

    @Override
    public @Nullable Timestamp getTimestamp(int column, Calendar calendar) throws SQLException {
        return row().getTimestamp(column, calendar);
    }

    @Override
    public @Nullable Timestamp getTimestamp(String label, Calendar calendar) throws SQLException {
        return row().getTimestamp(label, calendar);
    }

    @Override
    public @Nullable URL getURL(int column) throws SQLException {
        return row().getURL(column);
    }

    @Override
    public @Nullable URL getURL(String label) throws SQLException {
        return row().getURL(label);
    }

    @Override
    public @Nullable RowId getRowId(int column) throws SQLException {
        return row().getRowId(column);
    }

    @Override
    public @Nullable RowId getRowId(String label) throws SQLException {
        return row().getRowId(label);
    }

    @Override
    public @Nullable NClob getNClob(int column) throws SQLException {
        return row().getNClob(column);
    }

    @Override
    public @Nullable NClob getNClob(String label) throws SQLException {
        return row().getNClob(label);
    }

    @Override
    public @Nullable SQLXML getSQLXML(int column) throws SQLException {
        return row().getSQLXML(column);
    }

    @Override
    public @Nullable SQLXML getSQLXML(String label) throws SQLException {
        return row().getSQLXML(label);
    }

    @Override
    public @Nullable String getNString(int column) throws SQLException {
        return row().getNString(column);
    }

    @Override
    public @Nullable String getNString(String label) throws SQLException {
        return row().getNString(label);
    }

    @Override
    public @Nullable Reader getNCharacterStream(int column) throws SQLException {
        return row().getNCharacterStream(column);
    }

    @Override
    public @Nullable Reader getNCharacterStream(String label) throws SQLException {
        return row().getNCharacterStream(label);
    }

    @Override
    public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
        return getObject(findColumn(label), type);
    }
}
