/** The driver's own threads, and work that runs on several at once. */
@NullMarked
package io.shardfold.internal.core.threads;

import org.jspecify.annotations.NullMarked;
