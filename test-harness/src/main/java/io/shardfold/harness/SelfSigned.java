package io.shardfold.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A certificate for loopback and its private key, both as PEM. */
record SelfSigned(String certificate, String key) {
    private static final String SECRET = "throw-away";

    /** The JDK can sign a certificate only through keytool. */
    static SelfSigned generate() throws IOException {
        Path folder = Files.createTempDirectory("shardfold-tls");
        Path file = folder.resolve("keys.p12");
        try {
            List<String> command = new ArrayList<>();
            command.add(
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
            command.addAll(List.of("-genkeypair", "-alias", "server", "-keyalg", "EC", "-dname", "CN=localhost"));
            command.addAll(List.of("-ext", "SAN=dns:localhost,ip:127.0.0.1"));
            command.addAll(List.of("-keystore", file.toString(), "-storepass", SECRET));
            Commands.run(command);
            KeyStore keys = KeyStore.getInstance(file.toFile(), SECRET.toCharArray());
            return new SelfSigned(
                    pem("CERTIFICATE", keys.getCertificate("server").getEncoded()),
                    pem(
                            "PRIVATE KEY",
                            keys.getKey("server", SECRET.toCharArray()).getEncoded()));
        } catch (GeneralSecurityException e) {
            throw new IOException(e);
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }

    private static String pem(String label, byte[] bytes) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes);
        return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(label, body);
    }
}
