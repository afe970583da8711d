/** Reads text files as people save them, and writes numbers as people read them. */
@NullMarked
package io.shardfold.cli.text;

import org.jspecify.annotations.NullMarked;
