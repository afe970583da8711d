package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * For each relation, type and routine of a database, a number that changes with its definition.
 *
 * <p>Any client may have changed any object, so one pass over the catalogs cannot be avoided. But that pass gives only a
 * checksum of all versions, and the objects with recently written rows. If new versions for just those lead from the
 * checksum that we know to the new one, nothing else has changed. Otherwise, as after a DROP or a rollback, all are listed.
 */
public final class CatalogVersions {
    private static final String SURVEY = "SELECT * FROM shardfold.survey_definitions(?::text::pg_catalog.xid)";
    private static final String LIST = "SELECT * FROM shardfold.object_versions(?::pg_catalog.oid[])";

    private static final ByDatabase<Listing> LISTINGS = new ByDatabase<>();

    /** A row of {@code shardfold.survey_definitions}. */
    private record Survey(long checksum, List<Long> recent, String horizon, long common, List<Long> temporaryViews) {
        static Survey read(ResultSet row) throws SQLException {
            return new Survey(
                    row.getLong("checksum"),
                    List.of((Long[]) row.getArray("recent").getArray()),
                    row.getString("horizon"),
                    row.getLong("common"),
                    List.of((Long[]) row.getArray("temporary_views").getArray()));
        }
    }

    /** What is not {@code listed}, such as a TOAST table, counts only towards the checksum. */
    private record Version(long object, boolean listed, long number) {}

    private record Listing(Map<Long, Version> versions, long checksum, String horizon) {
        static final Listing EMPTY = new Listing(Map.of(), 0, "");

        Listing with(List<Version> fresh, String freshHorizon) {
            Map<Long, Version> all = new HashMap<>(versions);
            long sum = checksum;
            for (Version version : fresh) {
                Version old = all.put(version.object, version);
                sum ^= version.number ^ (old == null ? 0 : old.number);
            }
            return new Listing(all, sum, freshHorizon);
        }
    }

    private final String database;
    private final Listing listing;
    private final Survey survey;

    private CatalogVersions(String database, Listing listing, Survey survey) {
        this.database = database;
        this.listing = listing;
        this.survey = survey;
    }

    /** As this connection sees them. A second call is much cheaper if the first was outside any savepoint that is rolled back. */
    public static CatalogVersions read(Connection server) throws SQLException {
        String database = Rows.text(server, "SELECT shardfold.database_key()");
        Listing known = LISTINGS.get(database);
        Survey survey = Rows.one(server, SURVEY, Survey::read, known == null ? null : known.horizon);
        if (known != null && known.checksum != survey.checksum && !survey.recent.isEmpty()) {
            known = known.with(
                    Rows.records(server, LIST, Version.class, CatalogScope.array(survey.recent)), survey.horizon);
        }
        Listing listing = known != null && known.checksum == survey.checksum
                ? new Listing(known.versions, known.checksum, survey.horizon)
                : Listing.EMPTY.with(Rows.records(server, LIST, Version.class, (Object) null), survey.horizon);
        LISTINGS.put(database, listing);
        return new CatalogVersions(database, listing, survey);
    }

    String database() {
        return database;
    }

    /** Whether all that printed definitions have in common is the same: schemas, roles, extensions and settings. */
    boolean printsAs(CatalogVersions earlier) {
        return survey.common == earlier.survey.common;
    }

    boolean has(long object) {
        Version version = listing.versions.get(object);
        return (version != null && version.listed) || survey.temporaryViews.contains(object);
    }

    Set<Long> objects() {
        Set<Long> objects = new HashSet<>(survey.temporaryViews);
        addListed(listing, Listing.EMPTY, objects);
        return objects;
    }

    /** The objects that are new, different or gone. What the names in a temporary view mean can change at any time. */
    Set<Long> changedSince(CatalogVersions earlier) {
        Set<Long> changed = new HashSet<>(survey.temporaryViews);
        changed.addAll(earlier.survey.temporaryViews);
        if (listing.checksum != earlier.listing.checksum) {
            addListed(listing, earlier.listing, changed);
            addListed(earlier.listing, listing, changed);
        }
        return changed;
    }

    /** Adds the listed objects whose versions the other listing lacks. */
    private static void addListed(Listing listing, Listing other, Set<Long> objects) {
        listing.versions.forEach((object, version) -> {
            if (version.listed && !version.equals(other.versions.get(object))) {
                objects.add(object);
            }
        });
    }
}
