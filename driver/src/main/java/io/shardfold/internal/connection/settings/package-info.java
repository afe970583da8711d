/** The settings and transaction modes that a connection to a node is given, so that it behaves as home does. */
@NullMarked
package io.shardfold.internal.connection.settings;

import org.jspecify.annotations.NullMarked;
