/** Loads a CSV file into a table, or says which line stands in the way. It never guesses at an ambiguous value. */
@NullMarked
package io.shardfold.cli.csv;

import org.jspecify.annotations.NullMarked;
