/** What all rules work with: the bound statement, what keeps it from the nodes, and fresh names. */
@NullMarked
package io.shardfold.internal.planner.analysis;

import org.jspecify.annotations.NullMarked;
