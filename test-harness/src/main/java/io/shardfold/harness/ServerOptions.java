package io.shardfold.harness;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to set up a server.
 *
 * @param password the superuser's password; with one, every login needs SCRAM
 * @param tls whether the server demands TLS, with a self-signed certificate
 * @param settings lines for {@code postgresql.conf}, which override the harness's own
 */
public record ServerOptions(@Nullable String password, boolean tls, Map<String, String> settings) {
    public ServerOptions {
        settings = Map.copyOf(settings);
    }

    public static ServerOptions defaults() {
        return new ServerOptions(null, false, Map.of());
    }

    public ServerOptions withPassword(String password) {
        return new ServerOptions(password, tls, settings);
    }

    public ServerOptions withTls() {
        return new ServerOptions(password, true, settings);
    }

    /** The server archives its log in a folder beside its data. */
    public ServerOptions withArchive() {
        return withSetting("archive_mode", "on")
                .withSetting("archive_command", "mkdir -p ../archive && cp %p ../archive/%f");
    }

    public ServerOptions withSetting(String name, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(name, value);
        return new ServerOptions(password, tls, more);
    }
}
