package io.shardfold.harness;

import io.shardfold.harness.CaseScript.Note;
import io.shardfold.harness.CaseScript.Step;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs each statement on a cluster and on one unsharded database, and throws {@link AssertionError} unless rows, their
 * order under ORDER BY, column labels and types, update counts and SQLSTATEs agree. Calls of Shardfold's own
 * functions run on the cluster alone.
 */
public final class Oracle {
    private final TestCluster cluster;
    private final Connection sharded;
    private final Connection plain;
    private final Traffic traffic;

    Oracle(TestCluster cluster) throws SQLException {
        this.cluster = cluster;
        this.sharded = cluster.connect();
        this.plain = cluster.plain().connect();
        this.traffic = new Traffic(cluster);
    }

    public Connection sharded() {
        return sharded;
    }

    public Connection plain() {
        return plain;
    }

    /** Runs statements that must succeed on both sides, without comparing their results. */
    public void execute(String... statements) throws SQLException {
        for (String sql : statements) {
            noteNewObjects(sql);
            Jdbc.execute(sharded, sql);
            if (!SqlText.isAdminCall(sql)) {
                Jdbc.execute(plain, sql);
            }
        }
    }

    /** Compares one statement, and returns the outcome that both sides share. That may be an error. */
    public Outcome assertSame(String sql, @Nullable Object... parameters) {
        noteNewObjects(sql);
        Outcome got = Outcome.of(sharded, sql, parameters);
        Optional<String> difference = SqlText.isAdminCall(sql)
                ? unlessSucceeded(got)
                : got.differenceFrom(Outcome.of(plain, sql, parameters));
        if (difference.isPresent()) {
            String values = parameters.length == 0 ? "" : " with " + Arrays.toString(parameters);
            throw failure(sql + values, difference.get(), got);
        }
        return got;
    }

    /** Runs the text of a {@link CaseScript}. Notes about traffic need a proxied cluster. */
    public void runScript(String text) {
        CaseScript.parse(text).cases().forEach(this::run);
    }

    /** Runs every statement of a case, so that a failure leaves no transaction open, then throws the first failure. */
    public void run(CaseScript.Case testCase) {
        AssertionError first = null;
        for (Step step : testCase.steps()) {
            try {
                check(step);
            } catch (AssertionError e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** Runs one statement and checks its notes. Returns what the cluster answered. */
    public Outcome check(Step step) {
        noteNewObjects(step.sql());
        Optional<String> wrongPlan = step.note(Note.EXPLAIN).flatMap(words -> checkPlan(step.sql(), words));
        traffic.startRecording(step);
        Outcome got = Outcome.of(sharded, step.sql());
        Optional<String> problem =
                checkAnswer(step, got).or(() -> traffic.excess(step)).or(() -> wrongPlan);
        if (problem.isPresent()) {
            throw failure("line " + step.line() + ": " + step.sql(), problem.get(), got);
        }
        return got;
    }

    private Optional<String> checkAnswer(Step step, Outcome got) {
        if (step.note(Note.FAILS).isPresent()) {
            return checkFailure(got, step.note(Note.FAILS).get());
        }
        String plainSql = step.note(Note.PLAIN).orElse(step.sql());
        if (plainSql.equals("nothing") || SqlText.isAdminCall(plainSql)) {
            return unlessSucceeded(got);
        }
        Outcome right = Outcome.of(plain, plainSql);
        return SqlText.isAdminCall(step.sql()) ? unlessSucceeded(got) : got.differenceFrom(right);
    }

    private static Optional<String> checkFailure(Outcome got, String note) {
        List<String> words = List.of(note.split("\\s+"));
        boolean matches = got instanceof Outcome.Failure failure
                && (words.get(0).equals("any") || failure.state().startsWith(words.get(0)))
                && words.stream().skip(1).allMatch(failure.toString()::contains);
        return matches ? Optional.empty() : Optional.of("got " + got + "\nbut it should fail with " + note);
    }

    private Optional<String> checkPlan(String sql, String words) {
        try {
            String plan = String.join("\n", Jdbc.rows(sharded, "EXPLAIN " + sql));
            return Stream.of(words.split("\\s+"))
                    .filter(word -> word.startsWith("!") ? plan.contains(word.substring(1)) : !plan.contains(word))
                    .findFirst()
                    .map(word -> "the plan does not match '" + word + "':\n" + plan);
        } catch (SQLException e) {
            return Optional.of("EXPLAIN failed: " + e.getMessage());
        }
    }

    private static Optional<String> unlessSucceeded(Outcome got) {
        return got instanceof Outcome.Failure ? Optional.of("got " + got) : Optional.empty();
    }

    private static AssertionError failure(String statement, String problem, Outcome got) {
        Throwable cause = got instanceof Outcome.Failure failure ? failure.error() : null;
        return new AssertionError(statement + "\n" + problem, cause);
    }

    private void noteNewObjects(String sql) {
        SqlText.createdRoles(sql).forEach(cluster::dropAtClose);
        SqlText.createdRelations(sql).forEach(traffic::watch);
    }

    void close() throws SQLException {
        try (plain) {
            sharded.close();
        }
    }
}
