/** The {@code shardfold} command: its options, its subcommands, and how they print. */
@NullMarked
package io.shardfold.cli;

import org.jspecify.annotations.NullMarked;
