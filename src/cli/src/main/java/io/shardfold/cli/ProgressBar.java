package io.shardfold.cli;

import java.io.PrintWriter;

/** One line that redraws itself on a terminal, and stays silent in a pipe or a log. */
final class ProgressBar implements AutoCloseable {
    private static final int WIDTH = 30;

    private final PrintWriter terminal;
    private final boolean visible;
    private int drawn;

    ProgressBar(PrintWriter terminal, boolean visible) {
        this.terminal = terminal;
        this.visible = visible;
    }

    static ProgressBar onTerminal(PrintWriter err) {
        return new ProgressBar(err, Terminals.isInteractive());
    }

    void show(long done, long total, String detail) {
        int percent = total <= 0 ? 0 : (int) Math.min(100, done * 100 / total);
        int filled = percent * WIDTH / 100;
        draw("[%s%s] %3d%%  %s".formatted("#".repeat(filled), " ".repeat(WIDTH - filled), percent, detail));
    }

    /** Wipes the line, so that the result or the error takes its place. */
    @Override
    public void close() {
        draw("");
    }

    private void draw(String line) {
        if (visible) {
            terminal.print("\r" + line + " ".repeat(Math.max(0, drawn - line.length())) + "\r");
            terminal.flush();
            drawn = line.length();
        }
    }
}
