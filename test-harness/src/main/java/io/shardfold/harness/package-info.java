/** Starts real PostgreSQL clusters for tests, and compares their answers with those of one unsharded server. */
@NullMarked
package io.shardfold.harness;

import org.jspecify.annotations.NullMarked;
