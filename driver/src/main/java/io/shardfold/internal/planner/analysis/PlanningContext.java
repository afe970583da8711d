package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Tree;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the rules share while one statement is planned: the map, the invented names, and the way to ask the servers. */
public final class PlanningContext {
    /** Plans the text that a rule has made. Parameters from {@code free} on are not in use. */
    public interface Replanner {
        Plan plan(String text, int free) throws SQLException;
    }

    public final ShardMap map;
    public final NameScope scope;
    public final boolean useConstraints;
    public final PlannerCatalog catalog;
    public final Replanner replanner;

    /** The statement as the planner was given it. */
    public final Source original;

    /** The node on which the caller knows the rows of an INSERT to belong. */
    public @Nullable Node insertsAt;

    /** Whether a write must have staged whatever it reads of other tables. */
    public boolean stagesInputs;

    /** Whether a plan may count on some rows being few. */
    public boolean makesBets = true;

    private @Nullable List<String> columnNames;
    private @Nullable Block originalTop;
    private @Nullable NameAllocator names;

    public PlanningContext(
            ShardMap map,
            NameScope scope,
            boolean useConstraints,
            PlannerCatalog catalog,
            Replanner replanner,
            Source original) {
        this.map = map;
        this.scope = scope;
        this.useConstraints = useConstraints;
        this.catalog = catalog;
        this.replanner = replanner;
        this.original = original;
    }

    Block bind(Tree tree) throws SQLException {
        Block top = Binder.bind(tree, map, scope);
        originalTop = originalTop == null ? top : originalTop;
        return top;
    }

    public NameAllocator names() {
        if (names == null) {
            names = new NameAllocator(original, Objects.requireNonNull(originalTop));
        }
        return names;
    }

    /** Has home check the user's own text, so that errors are about that text and no rewrite. Gives its columns' names. */
    public List<String> validate() throws SQLException {
        if (columnNames == null) {
            columnNames = writesJoinView() ? List.of() : catalog.validate(original);
        }
        return columnNames;
    }

    /** Home would reject a write to a view that only the driver can write. */
    private boolean writesJoinView() throws SQLException {
        Range written = originalTop == null ? null : originalTop.target();
        return written != null
                && written.isView()
                && WriteTargets.tableUnder(written.knownRelation(), map).isEmpty()
                && WriteTargets.keyOf(written.knownRelation(), map).isPresent();
    }

    /** Asks about a rewritten text. The position of an error would point into a text that the user has not seen. */
    public <T> T ask(SqlWork<T> question) throws SQLException {
        validate();
        try {
            return question.run();
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    /** The refusal to throw. If one server would reject the statement too, its error is thrown instead. */
    public SQLException refuse(String reason, String hint) throws SQLException {
        validate();
        return Errors.refusal(reason, hint);
    }

    /** Whether these columns of a whole table differ so often that a node would gain little by grouping its rows by them. */
    public boolean rarelyRepeats(Range table, List<String> columns) throws SQLException {
        return table.isSharded()
                && table.isWholeTable()
                && !table.isShare()
                && !columns.isEmpty()
                && !Collections.disjoint(columns, catalog.variedColumns(table.knownRelation()));
    }

    /** Roughly how large a table is. A view counts as empty. */
    public long bytes(Range table) throws SQLException {
        return table.relation() == null || table.isView() ? 0 : catalog.bytes(table.knownRelation());
    }
}
