package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.TestCluster;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;

/** What one run of the command line printed and returned. */
record Run(int status, String out, String err) {
    static Run of(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.run(new PrintWriter(out, true), new PrintWriter(err, true), arguments);
        return new Run(status, out.toString(), err.toString());
    }

    static Run on(TestCluster cluster, String... arguments) {
        return of(Stream.concat(Stream.of(arguments), Stream.of("--url", cluster.url()))
                .toArray(String[]::new));
    }

    /** The output of a run that must have succeeded. */
    String ok() {
        assertThat(status).as(out + err).isZero();
        return out;
    }

    /** The message of a run that must have failed. */
    String failure() {
        assertThat(status).as(out + err).isEqualTo(1);
        return err;
    }
}
