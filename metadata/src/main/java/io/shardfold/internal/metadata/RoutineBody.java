package io.shardfold.internal.metadata;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The code of one user function or procedure. That of an aggregate or an operator is a call of its functions.
 *
 * @param definer whether it runs with its owner's rights when a client calls it, which no client can do to a trigger's
 * @param setsSettings whether a SET clause gives it a custom setting of its own
 * @param defaults the expressions that stand for omitted arguments, with commas between them
 */
public record RoutineBody(
        long oid,
        String language,
        boolean definer,
        boolean setsSettings,
        List<Argument> arguments,
        String defaults,
        String text) {

    /**
     * @param name empty if it has none
     * @param number what the code writes after {@code $} for it, or 0 if it only brings a value out
     * @param position its place in a call, from 0, or -1 if a call leaves it out
     * @param kind null if its type cannot be a shard key
     */
    public record Argument(
            String name,
            int number,
            int position,
            boolean output,
            @Nullable KeyKind kind) {}

    static RoutineBody read(ResultSet row) throws SQLException {
        String language = row.getString("language");
        boolean procedure = row.getBoolean("is_procedure");
        List<String> names = Rows.strings(row, "argument_names");
        List<String> modes = Rows.strings(row, "argument_modes");
        List<String> kinds = Rows.strings(row, "argument_kinds");
        List<Argument> arguments = new ArrayList<>();
        int inputs = 0;
        for (int i = 0; i < names.size(); i++) {
            boolean input = "ibv".contains(modes.get(i));
            inputs += input ? 1 : 0;
            int number = language.equals("plpgsql") ? i + 1 : inputs;
            int position = input ? inputs - 1 : -1;
            arguments.add(new Argument(
                    names.get(i),
                    input ? number : 0,
                    procedure ? i : position,
                    "obt".contains(modes.get(i)),
                    kinds.get(i).isEmpty() ? null : KeyKind.named(kinds.get(i))));
        }
        return new RoutineBody(
                row.getLong("oid"),
                language,
                row.getBoolean("definer"),
                row.getBoolean("sets_settings"),
                List.copyOf(arguments),
                row.getString("defaults"),
                row.getString("body"));
    }
}
