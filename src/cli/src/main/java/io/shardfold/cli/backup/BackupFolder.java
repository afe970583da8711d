package io.shardfold.cli.backup;

import java.io.IOException;
import java.io.OutputStream;
import java.io.Reader;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files of a backup. Their checksums are written last, so a folder that has them is complete. */
public record BackupFolder(Path path) {
    private static final String FORMAT = "1";
    private static final String SUMMARY = "backup.properties";
    private static final String CHECKSUMS = "SHA256SUMS";

    /**
     * @param tables how many tables all the dumps have together
     * @param nodes the ids of the nodes that have a dump
     */
    public record Summary(Instant takenAt, int tables, List<Integer> nodes) {}

    /** Makes a folder that only this user can read, or takes an empty one. */
    static BackupFolder create(Path path) throws IOException {
        if (Files.isDirectory(path)) {
            try (Stream<Path> files = Files.list(path)) {
                if (files.findAny().isPresent()) {
                    throw new IOException(path + " is not empty. Give each backup a folder of its own.");
                }
            }
        } else if (Files.exists(path)) {
            throw new IOException(path + " is not a folder.");
        } else {
            Files.createDirectories(path);
            if (path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
                Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
            }
        }
        return new BackupFolder(path.toAbsolutePath());
    }

    /** Home's dump has all definitions and all rows but the sharded ones. A node's has only those. */
    Path dump(int server) {
        return path.resolve(server == 0 ? "home.dump" : "node-" + server + ".dump");
    }

    /** The entries of home's dump that are the users' own, for {@code pg_restore --use-list}. */
    Path entries() {
        return path.resolve("home.list");
    }

    Path placement() {
        return path.resolve("placement.sql");
    }

    /** What completes the foreign keys that cross servers. */
    Path keys() {
        return path.resolve("keys.sql");
    }

    /** Marks the backup as complete, once all of it is on the disk. */
    void seal(Summary summary) throws IOException {
        Files.writeString(
                path.resolve(SUMMARY),
                "format=%s\ntaken_at=%s\ntables=%s\nnodes=%s\n"
                        .formatted(
                                FORMAT,
                                summary.takenAt,
                                summary.tables,
                                summary.nodes.stream().map(String::valueOf).collect(Collectors.joining(" "))));
        for (Path file : files(summary)) {
            flush(file);
        }
        Path unfinished = Files.write(path.resolve(CHECKSUMS + ".new"), checksums(files(summary)));
        flush(unfinished);
        Files.move(unfinished, path.resolve(CHECKSUMS), StandardCopyOption.ATOMIC_MOVE);
    }

    /** Reads all of it, and fails unless it is complete and undamaged. */
    Summary verify() throws IOException {
        if (!Files.isRegularFile(path.resolve(CHECKSUMS))) {
            throw new IOException("%s is not a complete backup: it has no %s.".formatted(path, CHECKSUMS));
        }
        List<String> expected = Files.readAllLines(path.resolve(CHECKSUMS), StandardCharsets.ISO_8859_1);
        requireIntact(path.resolve(SUMMARY), expected);
        Summary summary = readSummary();
        for (Path file : files(summary)) {
            requireIntact(file, expected);
        }
        return summary;
    }

    public long bytes() throws IOException {
        try (Stream<Path> files = Files.list(path)) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }

    private void requireIntact(Path file, List<String> expected) throws IOException {
        boolean exists = Files.isRegularFile(file);
        if (!exists || !expected.containsAll(checksums(List.of(file)))) {
            throw new IOException("the backup in %s is damaged: %s %s."
                    .formatted(path, file.getFileName(), exists ? "does not match its checksum" : "is missing"));
        }
    }

    private Summary readSummary() throws IOException {
        Properties values = new Properties();
        try (Reader text = Files.newBufferedReader(path.resolve(SUMMARY))) {
            values.load(text);
        }
        if (!FORMAT.equals(values.getProperty("format"))) {
            throw new IOException(
                    "a later release of Shardfold took the backup in %s. Restore it with that one.".formatted(path));
        }
        return new Summary(
                Instant.parse(values.getProperty("taken_at")),
                Integer.parseInt(values.getProperty("tables")),
                Stream.of(values.getProperty("nodes").split(" ", -1))
                        .filter(id -> !id.isEmpty())
                        .map(Integer::valueOf)
                        .toList());
    }

    private List<Path> files(Summary summary) {
        return Stream.concat(
                        Stream.of(path.resolve(SUMMARY), entries(), placement(), keys(), dump(0)),
                        summary.nodes.stream().map(this::dump))
                .toList();
    }

    /** Lines in the form of {@code sha256sum}. */
    private static List<String> checksums(List<Path> files) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Path file : files) {
            try (DigestInputStream bytes =
                    new DigestInputStream(Files.newInputStream(file), MessageDigest.getInstance("SHA-256"))) {
                bytes.transferTo(OutputStream.nullOutputStream());
                lines.add(HexFormat.of().formatHex(bytes.getMessageDigest().digest()) + "  " + file.getFileName());
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException("every JVM has SHA-256", e);
            }
        }
        return lines;
    }

    private static void flush(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.force(true);
        }
    }
}
