/** The catalog on home and the immutable map that is read from it. Knows nothing of SQL text. Internal. */
@NullMarked
package io.shardfold.internal.metadata;

import org.jspecify.annotations.NullMarked;
