/** Tells whether a standby has all that its primary has committed. */
@NullMarked
package io.shardfold.internal.cluster.standby;

import org.jspecify.annotations.NullMarked;
