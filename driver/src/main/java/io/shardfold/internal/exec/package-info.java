/** Runs plans: on one server, fanned out, or in stages. Internal. */
@NullMarked
package io.shardfold.internal.exec;

import org.jspecify.annotations.NullMarked;
