package io.shardfold.internal.metadata.code;

import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.RelationRow;
import io.shardfold.internal.metadata.code.Reach.Trait;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What stored code does with settings.
 *
 * <p>PostgreSQL cannot list custom settings such as {@code app.tenant}, and their names can be computed where they are
 * set. So they are learned where they are read, and a read that does not spell its name out is left to home.
 *
 * @param read the settings that it passes to {@code current_setting}, in lower case
 * @param written those that it sets
 * @param setsUnasked whether a statement on home can change a setting without naming a function that does: through a
 *     trigger, a view, a policy or a default
 * @param computesWrites whether a function computes the name of a setting that it sets
 * @param computesReadsOnNodes whether code that cannot be left to home computes a name that it reads: a trigger, a
 *     constraint or a distributed function
 * @param takesLocks whether a function takes an advisory lock that, like a setting, outlasts its transaction
 */
public record SettingUses(
        Set<String> read,
        Set<String> written,
        boolean setsUnasked,
        boolean computesWrites,
        boolean computesReadsOnNodes,
        boolean takesLocks) {
    public static final SettingUses NONE = new SettingUses(Set.of(), Set.of(), false, false, false, false);

    /** The one function that reads a setting on whichever server runs it. */
    public static final String READER = "current_setting";

    public static final String WRITER = "set_config";

    /** Extensions that watch or schedule the work of their own server. */
    public static final Pattern OF_MONITORS =
            Pattern.compile("(auto_explain|cron|pgaudit|pg_(stat_\\w+|prewarm|qualstats|wait_sampling))\\..*");

    private static final Pattern ALIKE = Pattern.compile("""
            .*\\..* | role | session_(authorization|replication_role) | search_path | application_name | row_security
            | (default_)?transaction_(isolation|read_only|deferrable) | (statement|lock)_timeout
            | timezone | datestyle | intervalstyle | lc_(monetary|numeric|time) | extra_float_digits | bytea_output
            | default_text_search_config | standard_conforming_strings | client_min_messages | (client|server)_encoding
            """, Pattern.COMMENTS);

    /** Whether a node is sure to answer {@code current_setting} of this name as home would. */
    public static boolean isAlikeOnNodes(String name) {
        String folded = name.toLowerCase(Locale.ROOT);
        return ALIKE.matcher(folded).matches() && !OF_MONITORS.matcher(folded).matches();
    }

    /**
     * @param scanned all that the graph was built from
     * @param expressions the stored SQL other than functions, views and policies
     */
    public static SettingUses of(
            CodeGraph graph, Collection<Uses> scanned, List<RelationRow> relations, List<String> expressions) {

        List<Uses> all = new ArrayList<>(scanned);
        boolean setsUnasked = false;
        boolean computesReads = false;
        for (String sql : expressions) {
            Uses uses = Uses.of(sql);
            all.add(uses);
            Reach reach = graph.reachOf(uses);
            setsUnasked |= reach.has(Trait.SETS_SETTING);
            computesReads |=
                    reach.has(Trait.READS_UNNAMED_SETTING) && (sql.startsWith("CHECK") || sql.startsWith("CREATE"));
        }
        for (RelationRow row : relations) {
            boolean sharded = row.placement() == Placement.SHARDED;
            setsUnasked |= graph.ofRead(row.oid()).has(Trait.SETS_SETTING)
                    || (!sharded && graph.triggersHave(Trait.SETS_SETTING, row));
        }
        all.addAll(Uses.inStrings(
                all.stream().flatMap(uses -> uses.strings().stream()).toList()));
        return new SettingUses(
                all.stream()
                        .flatMap(Uses::settingsRead)
                        .map(name -> name.value().toLowerCase(Locale.ROOT))
                        .collect(Collectors.toUnmodifiableSet()),
                all.stream().flatMap(Uses::settingsWritten).collect(Collectors.toUnmodifiableSet()),
                setsUnasked,
                all.stream().anyMatch(Uses::writesUnnamedSetting),
                computesReads,
                all.stream().anyMatch(Uses::takesSessionLock));
    }
}
