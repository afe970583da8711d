package io.shardfold.internal.session;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Token;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the names of the settings that a statement may set. A name too many does no harm. */
final class SettingNames {
    private static final String NAME = "[\\p{L}_][\\p{L}\\d_$]*";
    private static final Pattern CUSTOM = Pattern.compile(NAME + "(?:\\." + NAME + ")++");

    private SettingNames() {}

    /** The first argument of each call of {@code set_config}; empty where that is computed. */
    static List<Optional<String>> setBy(Source source, List<Parameter> parameters) {
        return source.uses()
                .callsOf(SettingUses.WRITER)
                .map(call -> text(call.argument(), parameters).filter(name -> call.simple()))
                .toList();
    }

    /** What a statement hands to stored code: the names among its strings and, for a DO block, those in its body. */
    static Stream<String> inArguments(Source source, List<Parameter> parameters) {
        return source.tokens().stream()
                .flatMap(token -> text(token, parameters).stream())
                .flatMap(text -> CUSTOM.matcher(text).matches()
                        ? Stream.of(text)
                        : Uses.inStrings(List.of(text)).stream().flatMap(Uses::settingsWritten));
    }

    private static Optional<String> text(Token token, List<Parameter> parameters) {
        if (token.kind() == Token.Kind.PARAMETER) {
            int index = Integer.parseInt(token.value()) - 1;
            return index >= 0
                            && index < parameters.size()
                            && parameters.get(index).value() instanceof String value
                    ? Optional.of(value)
                    : Optional.empty();
        }
        return token.kind() == Token.Kind.STRING ? Optional.of(token.value()) : Optional.empty();
    }
}
