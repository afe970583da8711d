/** Keys that are unique across nodes. Each value is claimed on the node that its hash picks. */
@NullMarked
package io.shardfold.internal.effects.claims;

import org.jspecify.annotations.NullMarked;
