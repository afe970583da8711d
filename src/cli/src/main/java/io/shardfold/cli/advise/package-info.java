/** Works out from a schema which tables to shard, copy or leave alone, and writes the script that does it. */
@NullMarked
package io.shardfold.cli.advise;

import org.jspecify.annotations.NullMarked;
