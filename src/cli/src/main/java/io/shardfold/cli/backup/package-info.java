/** Takes one state of a whole cluster with pg_dump, and restores it to any number of nodes. */
@NullMarked
package io.shardfold.cli.backup;

import org.jspecify.annotations.NullMarked;
