package io.shardfold.internal.jdbc;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.pg.DetachedArray;
import java.io.Reader;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.Arrays;
import java.util.Calendar;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGTime;
import org.postgresql.util.PGTimestamp;
import org.postgresql.util.PGobject;

/**
 * Makes a {@link Parameter} of a call to a setter such as {@code setLong}. The servers are not known until the statement
 * runs, so the call is recorded, and made again on pgjdbc's statement for each of them.
 */
final class RecordedParameters {

    private static final Set<String> KEY_ARRAYS = Set.of("int2", "int4", "int8", "text", "varchar", "uuid", "numeric");

    private static final Set<Integer> COMMON_TYPES =
            Set.of(Types.OTHER, Types.VARCHAR, Types.BIGINT, Types.INTEGER, Types.TIMESTAMP);

    interface Setter<T extends @Nullable Object> {
        void set(PreparedStatement statement, int index, T value) throws SQLException;
    }

    /** A value that reaches the server as it is. */
    private record Exact<T>(T value, Object type, Setter<T> setter) implements Parameter {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            setter.set(statement, index, value);
        }

        @Override
        public String toString() {
            return String.valueOf(value);
        }
    }

    /** A value that pgjdbc or the server converts. It stands for itself, and routes only as some kinds of key. */
    private record Converted<T>(T given, Object type, Setter<T> setter) implements Parameter, KeyKind.Convertible {
        @Override
        public @Nullable Object as(KeyKind kind) {
            return setter instanceof AsType cast
                    ? KeyParameters.as(kind, given, cast.sqlType)
                    : KeyParameters.as(kind, given, setter instanceof InZone calendar ? calendar.zone : null);
        }

        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            setter.set(statement, index, given);
        }

        @Override
        public Object value() {
            return this;
        }
    }

    /** A record, so that two parameters that are set alike are equal. */
    private record AsType(int sqlType, int scale) implements Setter<Object> {
        @Override
        public void set(PreparedStatement statement, int index, Object value) throws SQLException {
            statement.setObject(index, value, sqlType, scale);
        }
    }

    /** The same for a date, a time or a timestamp. */
    private record InZone(@Nullable Calendar zone) implements Setter<java.util.Date> {
        @Override
        public void set(PreparedStatement statement, int index, java.util.Date value) throws SQLException {
            if (value instanceof Timestamp timestamp) {
                statement.setTimestamp(index, timestamp, zone);
            } else if (value instanceof Time time) {
                statement.setTime(index, time, zone);
            } else {
                statement.setDate(index, (Date) value, zone);
            }
        }
    }

    private record Null(int sqlType, @Nullable String typeName) implements Parameter {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            statement.setNull(index, sqlType, typeName);
        }

        @Override
        public @Nullable Object value() {
            return null;
        }

        @Override
        public Object type() {
            return this;
        }
    }

    /** An array is decoded only if the planner asks for its elements. */
    private record SqlArray(Array array, String type) implements Parameter {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            statement.setArray(index, array);
        }

        @Override
        public Object value() {
            try {
                boolean routes = array instanceof DetachedArray && KEY_ARRAYS.contains(array.getBaseTypeName());
                return routes && array.getArray() instanceof Object[] elements ? elements : this;
            } catch (SQLException malformed) {
                return this; // The server will say what is wrong with it.
            }
        }
    }

    /** An array of Java's, which pgjdbc sends as the SQL array of its element type. */
    private record JavaArray(Object array) implements Parameter {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            statement.setObject(index, array);
        }

        @Override
        public Object value() {
            Object[] elements = new Object[java.lang.reflect.Array.getLength(array)];
            Arrays.setAll(elements, i -> java.lang.reflect.Array.get(array, i));
            return elements;
        }

        @Override
        public Object type() {
            return array.getClass();
        }
    }

    private RecordedParameters() {}

    static Parameter ofNull(int sqlType, @Nullable String typeName) {
        return new Null(sqlType, typeName);
    }

    static Parameter of(long value) {
        return new Exact<>(value, Long.class, PreparedStatement::setLong);
    }

    static Parameter of(int value) {
        return new Exact<>(value, Integer.class, PreparedStatement::setInt);
    }

    static Parameter of(short value) {
        return new Exact<>(value, Short.class, PreparedStatement::setShort);
    }

    static Parameter of(@Nullable BigDecimal value) {
        return value == null
                ? ofNull(Types.DECIMAL, null)
                : new Exact<>(value, BigDecimal.class, PreparedStatement::setBigDecimal);
    }

    static Parameter of(@Nullable String value) {
        return value == null
                ? ofNull(Types.VARCHAR, null)
                : new Exact<>(value, String.class, PreparedStatement::setString);
    }

    static Parameter of(@Nullable Array array) throws SQLException {
        return array == null ? ofNull(Types.ARRAY, null) : new SqlArray(array, array.getBaseTypeName() + "[]");
    }

    /** A value for the setter of its own class, or a null of {@code sqlType}. */
    static <T> Parameter of(@Nullable T value, int sqlType, Setter<T> setter) throws SQLException {
        return value == null ? ofNull(sqlType, null) : new Converted<>(copy(value), typeOf(value), setter);
    }

    /** A date, a time or a timestamp, or a null of {@code sqlType}. */
    static Parameter inZone(java.util.@Nullable Date value, int sqlType, @Nullable Calendar zone) throws SQLException {
        return of(value, sqlType, new InZone(zone == null ? null : copy(zone)));
    }

    /** As {@code setObject} without a type. */
    static Parameter ofObject(@Nullable Object value) throws SQLException {
        if (value instanceof Long number) {
            return of(number.longValue());
        } else if (value instanceof Integer number) {
            return of(number.intValue());
        } else if (value instanceof Short number) {
            return of(number.shortValue());
        } else if (value instanceof BigDecimal number) {
            return of(number);
        } else if (value instanceof String text) {
            return of(text);
        } else if (value instanceof UUID) {
            return new Exact<>(value, UUID.class, PreparedStatement::setObject);
        } else if (value instanceof Array array) {
            return of(array);
        } else if (value != null && value.getClass().isArray() && !(value instanceof byte[])) {
            return new JavaArray(copy(value));
        }
        return of(value, Types.OTHER, PreparedStatement::setObject);
    }

    /** As {@code setObject} with a type; {@code scale} is -1 if none was given. */
    static Parameter ofObject(@Nullable Object value, int sqlType, int scale) throws SQLException {
        if (value == null) {
            return ofNull(sqlType, null);
        } else if (isOwnType(value, sqlType, scale)) {
            return ofObject(value);
        } else if (sqlType == Types.BIGINT && (value instanceof Integer || value instanceof Short)) {
            return of(((Number) value).longValue());
        } else if (sqlType == Types.OTHER && value instanceof String text) {
            return new Parameter.Untyped(text);
        }
        return new Converted<>(copy(value), List.of(typeOf(value), sqlType), new AsType(sqlType, scale));
    }

    private static boolean isOwnType(Object value, int sqlType, int scale) {
        return switch (sqlType) {
            case Types.BIGINT -> value instanceof Long;
            case Types.INTEGER -> value instanceof Integer;
            case Types.SMALLINT, Types.TINYINT -> value instanceof Short;
            case Types.NUMERIC, Types.DECIMAL -> value instanceof BigDecimal && scale < 0;
            case Types.VARCHAR, Types.LONGVARCHAR -> value instanceof String;
            case Types.OTHER -> value instanceof UUID;
            case Types.ARRAY -> value instanceof Array;
            default -> false;
        };
    }

    /** Whether pgjdbc is sure to accept it, so that the setter need not try it out. */
    static boolean alwaysBinds(Parameter parameter) {
        if (parameter instanceof Converted<?> converted) {
            return converted.type == Boolean.class || converted.type == Double.class;
        }
        if (parameter instanceof Null none) {
            return COMMON_TYPES.contains(none.sqlType);
        }
        return !(parameter instanceof JavaArray);
    }

    private static Object typeOf(Object value) {
        if (value instanceof PGobject object) {
            return String.valueOf(object.getType());
        } else if (value instanceof PGTimestamp timestamp) {
            return List.of(PGTimestamp.class, timestamp.getCalendar() == null);
        } else if (value instanceof PGTime time) {
            return List.of(PGTime.class, time.getCalendar() == null);
        }
        // A String for a setter other than setString has another type than one for that.
        return value instanceof String ? Reader.class : value.getClass();
    }

    /** pgjdbc reads a value when it is set, so a caller may change it afterwards, as loops that fill a batch do. */
    @SuppressWarnings("unchecked") // Each branch gives an object of the class that it was given.
    private static <T> T copy(T value) throws SQLException {
        if (value instanceof java.util.Date date) {
            return (T) date.clone();
        } else if (value instanceof Calendar calendar) {
            return (T) calendar.clone();
        } else if (value instanceof Map<?, ?> map) {
            return (T) new LinkedHashMap<>(map);
        } else if (value instanceof PGobject object) {
            return (T) copyOf(object);
        } else if (value.getClass().isArray()) {
            return (T) copyOfArray(value);
        }
        return value;
    }

    private static Object copyOf(PGobject object) throws SQLException {
        PGobject copy = new PGobject();
        copy.setType(object.getType());
        copy.setValue(object.getValue());
        return copy;
    }

    private static Object copyOfArray(Object array) throws SQLException {
        int length = java.lang.reflect.Array.getLength(array);
        Object copy = java.lang.reflect.Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        if (copy instanceof Object[] elements) {
            for (int i = 0; i < length; i++) {
                if (elements[i] != null && elements[i].getClass().isArray()) {
                    elements[i] = copyOfArray(elements[i]);
                }
            }
        }
        return copy;
    }
}
