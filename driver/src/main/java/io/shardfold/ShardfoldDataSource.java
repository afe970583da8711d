package io.shardfold;

import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.jdbc.Urls;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Hashtable;
import java.util.Properties;
import java.util.TreeMap;
import javax.naming.Context;
import javax.naming.Name;
import javax.naming.Reference;
import javax.naming.StringRefAddr;
import javax.naming.spi.ObjectFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * A data source without a pool. It has every bean property of pgjdbc's, which describe the home database, and takes the
 * driver's own through their setters, {@link #setProperty} or the URL.
 */
public final class ShardfoldDataSource extends PGSimpleDataSource {
    private static final long serialVersionUID = 1;

    private final TreeMap<String, String> own = new TreeMap<>();

    /** Points at localhost until it is told otherwise. */
    public ShardfoldDataSource() {}

    @Override
    public Connection getConnection(@Nullable String user, @Nullable String password) throws SQLException {
        Properties login = new Properties();
        if (user != null) {
            login.setProperty("user", user);
        }
        if (password != null) {
            login.setProperty("password", password);
        }
        return ShardfoldDriver.open(getUrl(), login);
    }

    @Override
    public String getDescription() {
        return "Non-pooling DataSource from Shardfold";
    }

    @Override
    public String getUrl() {
        StringBuilder url = new StringBuilder(Urls.fromPgjdbc(super.getUrl()));
        own.forEach((name, value) -> url.append(url.indexOf("?") < 0 ? '?' : '&')
                .append(name)
                .append('=')
                .append(value));
        return url.toString();
    }

    /** Takes a URL with or without the {@code shardfold:} part. */
    @Override
    public void setUrl(String url) {
        String ours = Urls.isOurs(url) ? url : Urls.fromPgjdbc(url);
        try {
            Properties given = Urls.properties(ours, new Properties());
            for (String name : given.stringPropertyNames()) {
                if (isOurs(name)) {
                    setProperty(name, given.getProperty(name));
                }
            }
        } catch (SQLException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        super.setUrl(Urls.toPgjdbc(ours));
    }

    @Override
    public @Nullable String getProperty(String name) throws SQLException {
        return isOurs(name) ? own.get(name) : super.getProperty(name);
    }

    @Override
    public void setProperty(String name, @Nullable String value) throws SQLException {
        if (!isOurs(name)) {
            super.setProperty(name, value);
        } else if (value == null) {
            own.remove(name);
        } else {
            Properties alone = new Properties();
            alone.setProperty(name, value);
            Settings.of(alone); // Fails here, and not at the first connection, if it is misspelt.
            own.put(name, value.strip());
        }
    }

    private static boolean isOurs(String name) {
        return name.regionMatches(true, 0, DriverProperty.PREFIX, 0, DriverProperty.PREFIX.length());
    }

    private String get(DriverProperty property) {
        return own.getOrDefault(property.key(), property.defaultValue());
    }

    private boolean flag(DriverProperty property) {
        return get(property).matches("(?i)true|on");
    }

    private void set(DriverProperty property, Object value) {
        own.put(property.key(), value.toString());
    }

    /** The most bytes that one statement may hold in the client between its steps. */
    public long getMaxStagedBytes() {
        return Long.parseLong(get(DriverProperty.MAX_STAGED_BYTES));
    }

    public void setMaxStagedBytes(long bytes) {
        set(DriverProperty.MAX_STAGED_BYTES, bytes);
    }

    /** The most rows that one statement may pull between its steps, or 0 for no limit. */
    public long getMaxStagedRows() {
        return Long.parseLong(get(DriverProperty.MAX_STAGED_ROWS));
    }

    public void setMaxStagedRows(long rows) {
        set(DriverProperty.MAX_STAGED_ROWS, rows);
    }

    /** The size in bytes beyond which a stage is divided among the nodes. */
    public long getRepartitionBytes() {
        return Long.parseLong(get(DriverProperty.REPARTITION_BYTES));
    }

    public void setRepartitionBytes(long bytes) {
        set(DriverProperty.REPARTITION_BYTES, bytes);
    }

    /** Whether a READ COMMITTED read across nodes never sees part of a multi-node commit. */
    public boolean isConsistentReads() {
        return flag(DriverProperty.CONSISTENT_READS);
    }

    public void setConsistentReads(boolean on) {
        set(DriverProperty.CONSISTENT_READS, on);
    }

    /** Whether a REPEATABLE READ transaction opens its snapshots on all nodes together. */
    public boolean isSnapshotBarrier() {
        return flag(DriverProperty.SNAPSHOT_BARRIER);
    }

    public void setSnapshotBarrier(boolean on) {
        set(DriverProperty.SNAPSHOT_BARRIER, on);
    }

    /** Whether the planner uses constraints to remove and to push down work. */
    public boolean isConstraintRules() {
        return flag(DriverProperty.CONSTRAINT_RULES);
    }

    public void setConstraintRules(boolean on) {
        set(DriverProperty.CONSTRAINT_RULES, on);
    }

    /** Whether a thread waits without sleeping for a node whose answers have been arriving within 100 microseconds. */
    public boolean isBusyPoll() {
        return flag(DriverProperty.BUSY_POLL);
    }

    public void setBusyPoll(boolean on) {
        set(DriverProperty.BUSY_POLL, on);
    }

    /** How many of a JVM's connections keep their own to each server, before further ones share. */
    public long getDedicatedConnections() {
        return Long.parseLong(get(DriverProperty.DEDICATED_CONNECTIONS));
    }

    public void setDedicatedConnections(long count) {
        set(DriverProperty.DEDICATED_CONNECTIONS, count);
    }

    /** Where read-only transactions go: {@code primary} or {@code replica}. */
    public String getReadFrom() {
        return get(DriverProperty.READ_FROM);
    }

    public void setReadFrom(String servers) {
        set(DriverProperty.READ_FROM, servers);
    }

    @Override
    protected Reference createReference() {
        Reference reference = new Reference(getClass().getName(), Factory.class.getName(), null);
        own.forEach((name, value) -> reference.add(new StringRefAddr(name, value)));
        return reference;
    }

    /** Makes the data source again when it is looked up through JNDI. */
    public static final class Factory implements ObjectFactory {
        /** For JNDI. */
        public Factory() {}

        @Override
        public @Nullable Object getObjectInstance(
                Object object, @Nullable Name name, @Nullable Context context, @Nullable Hashtable<?, ?> environment)
                throws SQLException {
            if (!(object instanceof Reference reference
                    && reference.getClassName().equals(ShardfoldDataSource.class.getName()))) {
                return null;
            }
            ShardfoldDataSource source = new ShardfoldDataSource();
            source.setFromReference(reference);
            for (DriverProperty property : DriverProperty.values()) {
                if (reference.get(property.key()) instanceof StringRefAddr address) {
                    source.setProperty(property.key(), (String) address.getContent());
                }
            }
            return source;
        }
    }
}
