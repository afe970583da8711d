package io.shardfold.cli.text;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.BoundedInputStream;

/** A file that is decoded by its byte-order mark, if it has one. Bytes that do not fit the encoding are an error. */
public final class TextFile implements Closeable {
    private final String name;
    private final long size;
    private final BoundedInputStream counted;
    private final Charset charset;
    private final BufferedReader reader;

    private TextFile(String name, long size, InputStream bytes, Charset unmarked) throws IOException {
        this.name = name;
        this.size = size;
        this.counted = BoundedInputStream.builder().setInputStream(bytes).get();
        BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(counted)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        this.charset = marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : unmarked;
        this.reader = new BufferedReader(new InputStreamReader(marked, charset.newDecoder()));
    }

    public static TextFile open(Path path, Charset unmarked) throws IOException {
        if (Files.isDirectory(path)) {
            throw new IOException(path + " is a folder, not a file");
        }
        try {
            return new TextFile(path.toString(), Files.size(path), new FileInputStream(path.toFile()), unmarked);
        } catch (NoSuchFileException e) {
            throw new IOException("there is no file " + path, e);
        }
    }

    public static TextFile standardInput() throws IOException {
        return new TextFile("standard input", 0, System.in, StandardCharsets.UTF_8);
    }

    public String name() {
        return name;
    }

    public long size() {
        return size;
    }

    public long bytesRead() {
        return counted.getCount();
    }

    public Reader reader() {
        return reader;
    }

    public String readAll() throws IOException {
        StringWriter text = new StringWriter();
        try {
            reader.transferTo(text);
        } catch (IOException e) {
            throw explain(e);
        }
        return text.toString();
    }

    /** The start of the text, which the reader will give again. */
    public String peek(int limit) throws IOException {
        char[] start = new char[limit];
        try {
            reader.mark(limit + 1);
            int length = IOUtils.read(reader, start);
            reader.reset();
            return new String(start, 0, length);
        } catch (IOException e) {
            throw explain(e);
        }
    }

    /** Turns a failure of the reader into a message that names the file and the cause. */
    public IOException explain(IOException failure) {
        String cause = failure instanceof CharacterCodingException
                ? "it is not %s text. Save it as UTF-8, or import it with --encoding, such as windows-1252."
                        .formatted(charset)
                : failure.getMessage();
        return new IOException("cannot read " + name + ": " + cause, failure);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
