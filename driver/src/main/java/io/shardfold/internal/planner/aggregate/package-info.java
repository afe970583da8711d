/** Rules that divide a query between the nodes and home: grouping, sorting and limits. */
@NullMarked
package io.shardfold.internal.planner.aggregate;

import org.jspecify.annotations.NullMarked;
