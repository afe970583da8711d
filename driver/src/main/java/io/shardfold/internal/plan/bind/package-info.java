/** Resolves the names in a parsed statement, with views and WITH entries opened up. Internal. */
@NullMarked
package io.shardfold.internal.plan.bind;

import org.jspecify.annotations.NullMarked;
