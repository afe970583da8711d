package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.Relation.Placement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
 */
public record SettingUses(
        Set<String> read,
        Set<String> written,
        boolean setsUnasked,
        boolean computesWrites,
        boolean computesReadsOnNodes) {
    static final SettingUses NONE = new SettingUses(Set.of(), Set.of(), false, false, false);

    /** The one function that reads a setting on whichever server runs it. */
    public static final String READER = "current_setting";

    /** Extensions that watch or schedule the work of their own server. */
    public static final Pattern OF_MONITORS =
            Pattern.compile("(auto_explain|cron|pgaudit|pg_(stat_\\w+|prewarm|qualstats|wait_sampling))\\..*");

    private static final Pattern ALIKE = Pattern.compile("""
            .*\\..* | role | session_(authorization|replication_role) | search_path | application_name | row_security
            | (default_)?transaction_(isolation|read_only|deferrable) | (statement|lock)_timeout
            | timezone | datestyle | intervalstyle | lc_(monetary|numeric|time) | extra_float_digits | bytea_output
            | default_text_search_config | standard_conforming_strings | client_min_messages | (client|server)_encoding
            """, Pattern.COMMENTS);

    /** These two look inside strings too, where dynamic SQL has its quotes doubled. */
    private static final Pattern READ = Pattern.compile("(?i)current_setting\"?[\\s(]+(?:E?'+|\\$\\w*\\$)([^'$]+)");

    private static final Pattern WRITE = Pattern.compile("""
            (?ix) set_config"?\\s*\\(\\s*'+([^']+)'
            | (?:^|[;'$]|\\b(?:begin|then|else|loop)\\b) \\s* set\\s+ (?:local\\s+|session\\s+)? "?([\\p{L}\\w.]+)""");

    private static final Pattern SETS = Pattern.compile(
            "(?i)\\b(set_config|set_limit|pg_settings)\\b|(^|[;'$]|\\b(begin|then|else|loop)\\b)\\s*(re)?set\\s");
    private static final Pattern COMPUTED_READ = computedCall(READER);
    private static final Pattern COMPUTED_WRITE = computedCall("set_config");

    /** A trigger function is given by its name alone. */
    private static final Pattern CALL = Pattern.compile("([\\p{L}\\w$]++)\"?\\s*(?:\\(|$)");

    public SettingUses {
        read = Set.copyOf(read);
        written = Set.copyOf(written);
    }

    private static Pattern computedCall(String function) {
        return Pattern.compile("(?i)\\b" + function + "\"?\\s*\\((?![\\s(]*'+[^']*'+[\\w\\s:]*[,)])");
    }

    /** Whether a piece of code may compute the name of a setting that it sets. */
    public static boolean computesWriteIn(String code) {
        return COMPUTED_WRITE.matcher(code).find();
    }

    /** Whether a node is sure to answer {@code current_setting} of this name as home would. */
    public static boolean isAlikeOnNodes(String name) {
        String folded = name.toLowerCase(Locale.ROOT);
        return ALIKE.matcher(folded).matches() && !OF_MONITORS.matcher(folded).matches();
    }

    /** The settings that a piece of code sets by name. It may find too many. */
    public static Stream<String> writtenIn(String code) {
        return WRITE.matcher(code).results().map(match -> Objects.requireNonNullElse(match.group(1), match.group(2)));
    }

    /** @param expressions all stored SQL other than functions, views and policies */
    static SettingUses of(List<RelationRow> relations, List<RoutineRow> routines, List<String> expressions) {
        List<String> unasked = Stream.concat(
                        expressions.stream(), relations.stream().flatMap(SettingUses::codeOf))
                .toList();
        Map<String, String> bodies = new HashMap<>();
        routines.forEach(
                routine -> bodies.merge(routine.name().toLowerCase(Locale.ROOT), routine.body() + ";", String::concat));
        List<String> all =
                Stream.concat(unasked.stream(), bodies.values().stream()).toList();
        List<String> onNodes = Stream.of(
                        expressions.stream().filter(sql -> sql.startsWith("CHECK") || sql.startsWith("CREATE")),
                        relations.stream()
                                .filter(relation -> relation.placement() == Placement.SHARDED)
                                .flatMap(relation -> relation.triggerFunctions().stream()),
                        routines.stream()
                                .filter(routine -> routine.keyKind() != null)
                                .map(RoutineRow::name))
                .flatMap(code -> code)
                .toList();
        return new SettingUses(
                all.stream()
                        .flatMap(code -> READ.matcher(code).results())
                        .map(match -> match.group(1).toLowerCase(Locale.ROOT))
                        .collect(Collectors.toSet()),
                all.stream().flatMap(SettingUses::writtenIn).collect(Collectors.toSet()),
                reaches(SETS, unasked, bodies),
                all.stream().anyMatch(SettingUses::computesWriteIn),
                reaches(COMPUTED_READ, onNodes, bodies));
    }

    private static Stream<String> codeOf(RelationRow relation) {
        Stream<String> triggers =
                relation.placement() == Placement.SHARDED ? Stream.empty() : relation.triggerFunctions().stream();
        return Stream.concat(
                triggers, Stream.concat(Stream.ofNullable(relation.viewSql()), Stream.ofNullable(relation.policies())));
    }

    /** Whether the code has this in it, or a function that it names has, however indirectly. */
    private static boolean reaches(Pattern wanted, List<String> code, Map<String, String> bodies) {
        Set<String> seen = new HashSet<>();
        Deque<String> unread = new ArrayDeque<>(code);
        while (!unread.isEmpty()) {
            String text = unread.pop().toLowerCase(Locale.ROOT);
            if (wanted.matcher(text).find()) {
                return true;
            }
            CALL.matcher(text)
                    .results()
                    .map(call -> call.group(1))
                    .filter(word -> bodies.containsKey(word) && seen.add(word))
                    .forEach(function -> unread.push(Objects.requireNonNull(bodies.get(function))));
        }
        return false;
    }
}
