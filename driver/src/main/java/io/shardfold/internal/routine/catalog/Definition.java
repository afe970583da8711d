package io.shardfold.internal.routine.catalog;

import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.plpgsql.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One function or procedure, as home has it.
 *
 * @param title its name with the types of its arguments, for messages
 * @param definer the owner whose rights it runs with, or null if it has its caller's
 * @param settings those of its SET clauses, as {@code name=value}
 * @param program null if it is in a language that the driver cannot run
 */
public record Definition(
        long oid,
        List<String> name,
        String title,
        String language,
        @Nullable Program program,
        boolean procedure,
        boolean returnsSet,
        String returnType,
        boolean strict,
        boolean isVolatile,
        @Nullable String definer,
        List<String> settings,
        List<Formal> formals) {

    private static final String QUERY = SqlFile.read(Definition.class, "definitions.sql");

    /**
     * A declared parameter.
     *
     * @param name empty if it has none
     * @param mode a letter of {@code pg_proc.proargmodes}
     * @param otherwise its default, or empty
     */
    public record Formal(String name, char mode, String type, String otherwise) {
        public boolean isInput() {
            return "ibv".indexOf(mode) >= 0;
        }

        public boolean isOutput() {
            return "obt".indexOf(mode) >= 0;
        }

        boolean isVariadic() {
            return mode == 'v';
        }
    }

    private record Row(
            long oid,
            String schema,
            String name,
            String title,
            String language,
            String body,
            boolean procedure,
            boolean returnsSet,
            String returnType,
            boolean strict,
            boolean isVolatile,
            @Nullable String definer,
            List<String> settings,
            List<String> names,
            List<String> modes,
            List<String> types,
            List<String> defaults) {

        Definition parse() throws SQLException {
            List<Formal> formals = IntStream.range(0, names.size())
                    .mapToObj(i -> new Formal(names.get(i), modes.get(i).charAt(0), types.get(i), defaults.get(i)))
                    .toList();
            return new Definition(
                    oid,
                    List.of(schema, name),
                    title,
                    language,
                    Program.canParse(language) ? Program.parse(language, body) : null,
                    procedure,
                    returnsSet,
                    returnType,
                    strict,
                    isVolatile,
                    definer,
                    settings,
                    formals);
        }
    }

    private record Namesakes(List<Definition> all) {}

    /** All that a possibly qualified name could mean, in the order of the search path. */
    public static List<Definition> named(StatementContext context, List<String> name) throws SQLException {
        return StatementCache.slot(context, Namesakes.class, Quote.qualified(name))
                .getOr(() -> {
                    String schema = name.size() > 1 ? name.get(name.size() - 2) : null;
                    List<Definition> all = new ArrayList<>();
                    for (Row row :
                            Rows.records(context.describer(), QUERY, Row.class, schema, name.get(name.size() - 1))) {
                        all.add(row.parse());
                    }
                    return new Namesakes(all);
                })
                .all;
    }

    public String plainName() {
        return name.get(1);
    }

    /** The parameters that a call gives arguments for, which for a procedure are all. */
    public List<Formal> passed() {
        return formals.stream().filter(formal -> procedure || formal.isInput()).toList();
    }
}
