package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.engine.Script;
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
import org.jspecify.annotations.Nullable;

/** The getters of a call's output parameters, which are the columns of its one row. */
abstract class OutputGetters extends NamedParameters {
    OutputGetters(ShardfoldConnection connection, Script script, ResultOptions options) throws SQLException {
        super(connection, script, options);
    }

    /** The row of outputs; fails unless this parameter is among them. */
    abstract ResultSet outputs(int index) throws SQLException;

    abstract int column(int index);

    @Override
    public @Nullable String getString(int index) throws SQLException {
        return outputs(index).getString(column(index));
    }

    @Override
    public boolean getBoolean(int index) throws SQLException {
        return outputs(index).getBoolean(column(index));
    }

    @Override
    public byte getByte(int index) throws SQLException {
        return outputs(index).getByte(column(index));
    }

    @Override
    public short getShort(int index) throws SQLException {
        return outputs(index).getShort(column(index));
    }

    @Override
    public int getInt(int index) throws SQLException {
        return outputs(index).getInt(column(index));
    }

    @Override
    public long getLong(int index) throws SQLException {
        return outputs(index).getLong(column(index));
    }

    @Override
    public float getFloat(int index) throws SQLException {
        return outputs(index).getFloat(column(index));
    }

    @Override
    public double getDouble(int index) throws SQLException {
        return outputs(index).getDouble(column(index));
    }

    @Override
    @Deprecated
    public @Nullable BigDecimal getBigDecimal(int index, int scale) throws SQLException {
        return outputs(index).getBigDecimal(column(index), scale);
    }

    @Override
    public byte @Nullable [] getBytes(int index) throws SQLException {
        return outputs(index).getBytes(column(index));
    }

    @Override
    public @Nullable Date getDate(int index) throws SQLException {
        return outputs(index).getDate(column(index));
    }

    @Override
    public @Nullable Time getTime(int index) throws SQLException {
        return outputs(index).getTime(column(index));
    }

    @Override
    public @Nullable Timestamp getTimestamp(int index) throws SQLException {
        return outputs(index).getTimestamp(column(index));
    }

    @Override
    public @Nullable BigDecimal getBigDecimal(int index) throws SQLException {
        return outputs(index).getBigDecimal(column(index));
    }

    @Override
    public @Nullable Ref getRef(int index) throws SQLException {
        return outputs(index).getRef(column(index));
    }

    @Override
    public @Nullable Blob getBlob(int index) throws SQLException {
        return outputs(index).getBlob(column(index));
    }

    @Override
    public @Nullable Clob getClob(int index) throws SQLException {
        return outputs(index).getClob(column(index));
    }

    @Override
    public @Nullable Array getArray(int index) throws SQLException {
        return outputs(index).getArray(column(index));
    }

    @Override
    public @Nullable Date getDate(int index, Calendar calendar) throws SQLException {
        return outputs(index).getDate(column(index), calendar);
    }

    @Override
    public @Nullable Time getTime(int index, Calendar calendar) throws SQLException {
        return outputs(index).getTime(column(index), calendar);
    }

    @Override
    public @Nullable Timestamp getTimestamp(int index, Calendar calendar) throws SQLException {
        return outputs(index).getTimestamp(column(index), calendar);
    }

    @Override
    public @Nullable URL getURL(int index) throws SQLException {
        return outputs(index).getURL(column(index));
    }

    @Override
    public @Nullable RowId getRowId(int index) throws SQLException {
        return outputs(index).getRowId(column(index));
    }

    @Override
    public @Nullable NClob getNClob(int index) throws SQLException {
        return outputs(index).getNClob(column(index));
    }

    @Override
    public @Nullable SQLXML getSQLXML(int index) throws SQLException {
        return outputs(index).getSQLXML(column(index));
    }

    @Override
    public @Nullable String getNString(int index) throws SQLException {
        return outputs(index).getNString(column(index));
    }

    @Override
    public @Nullable Reader getNCharacterStream(int index) throws SQLException {
        return outputs(index).getNCharacterStream(column(index));
    }

    @Override
    public @Nullable Reader getCharacterStream(int index) throws SQLException {
        return outputs(index).getCharacterStream(column(index));
    }
}
