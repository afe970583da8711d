/** What all sessions of one database share in a JVM. */
@NullMarked
package io.shardfold.internal.cluster;

import org.jspecify.annotations.NullMarked;
