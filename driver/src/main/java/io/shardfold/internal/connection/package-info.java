/** Physical connections to single servers: opening and checking them, their pools, and ending the waits for a silent one. */
@NullMarked
package io.shardfold.internal.connection;

import org.jspecify.annotations.NullMarked;
