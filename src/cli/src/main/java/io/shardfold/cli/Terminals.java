package io.shardfold.cli;

import java.io.Console;

/** Tells a person at a terminal from a pipe. */
final class Terminals {
    private Terminals() {}

    @SuppressWarnings("SystemConsoleNull") // The replacement, isTerminal, is called below where it exists.
    static boolean isInteractive() {
        Console console = System.console();
        try {
            // Java 22 to 24 give a console even to a pipe.
            return console != null
                    && (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException beforeJava22) {
            return true;
        }
    }
}
