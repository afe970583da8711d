/** INSERT ... ON CONFLICT, where the conflicting row may be on another node. */
@NullMarked
package io.shardfold.internal.write.upsert;

import org.jspecify.annotations.NullMarked;
