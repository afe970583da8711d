/** Measures Shardfold beside plain pgjdbc and ShardingSphere-JDBC, and prints the figures as Markdown. */
@NullMarked
package io.shardfold.bench;

import org.jspecify.annotations.NullMarked;
