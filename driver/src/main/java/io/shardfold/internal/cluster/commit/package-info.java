/** Commits that span servers, and their recovery after a failure. */
@NullMarked
package io.shardfold.internal.cluster.commit;

import org.jspecify.annotations.NullMarked;
