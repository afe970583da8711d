/** One logical connection: its settings, its transactions, and the context in which each of its statements runs. */
@NullMarked
package io.shardfold.internal.session;

import org.jspecify.annotations.NullMarked;
