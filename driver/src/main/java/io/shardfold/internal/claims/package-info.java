/** Keeps a key that lacks the shard key unique across nodes, by claiming each value on the node that it hashes to. */
@NullMarked
package io.shardfold.internal.claims;

import org.jspecify.annotations.NullMarked;
