/** Makes the cluster answer as one where each of PostgreSQL's servers would answer for itself: time, sizes, sequences. */
@NullMarked
package io.shardfold.internal.exec.builtins;

import org.jspecify.annotations.NullMarked;
