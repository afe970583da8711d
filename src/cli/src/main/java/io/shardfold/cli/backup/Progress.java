package io.shardfold.cli.backup;

/** Is told how many tables have been dealt with. Several threads may call it, one at a time. */
public interface Progress {
    void show(int tablesDone, int tables);
}
