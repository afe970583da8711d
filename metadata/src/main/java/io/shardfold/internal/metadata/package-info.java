/**
 * The catalog on home and the immutable map that is read from it, with the quoting and the small queries that this takes.
 * It scans stored code for names, and parses no statement. Internal.
 */
@NullMarked
package io.shardfold.internal.metadata;

import org.jspecify.annotations.NullMarked;
