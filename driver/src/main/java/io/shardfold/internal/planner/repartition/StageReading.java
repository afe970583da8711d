package io.shardfold.internal.planner.repartition;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.ShareLabel;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where a statement reads the rows of one stage.
 *
 * @param blocks those whose FROM is the stage. There are several for a table that is joined to itself, and for a WITH
 *     entry that is named twice
 */
public record StageReading(BoundStatement statement, List<Block> blocks) {
    /** Empty unless the statement reads it, and always as plain rows with all their columns. */
    static Optional<StageReading> of(BoundStatement statement, int firstParameter, int columns) {
        List<Integer> arrays = IntStream.range(firstParameter, firstParameter + columns)
                .boxed()
                .toList();
        List<Block> blocks = statement.ownBlocks().stream()
                .filter(block -> reads(block, arrays))
                .toList();
        long places =
                blocks.stream().map(block -> block.tree().span()).distinct().count();
        long mentions = statement.sql.slots().stream().filter(arrays::contains).count();
        return blocks.stream().anyMatch(Block::isUsed) && mentions == places * columns
                ? Optional.of(new StageReading(statement, blocks))
                : Optional.empty();
    }

    private static boolean reads(Block block, List<Integer> arrays) {
        Range stage = block.stage();
        return stage != null
                && !stage.isShare()
                && stage.stageParameters().equals(arrays)
                && !((From.Functions) stage.syntax()).ordinality();
    }

    /** The statement with the query that would give a stage's rows in their place. Empty unless it would still run once. */
    public static Optional<Source> opened(BoundStatement statement, Plan.Stage stage, Source query) {
        return ofOneBlock(statement, stage).map(reading -> reading.withRowsOf(query.canonical()));
    }

    /**
     * The same for a statement that reads nothing else. A server cannot tell how many rows the query will give, which
     * would mislead it about a join. OFFSET keeps the statement's conditions out of the query, as staging does.
     */
    public static Optional<Source> openedIfOnlyInput(BoundStatement statement, Plan.Stage stage, Source query) {
        return ofOneBlock(statement, stage)
                .filter(StageReading::isOnlyInput)
                .map(reading -> reading.withRowsOf(
                        "SELECT * FROM (%s\n) AS shardfold_rows OFFSET 0".formatted(query.canonical())));
    }

    private static Optional<StageReading> ofOneBlock(BoundStatement statement, Plan.Stage stage) {
        return of(statement, stage.firstParameter(), stage.columns()).filter(reading -> reading.blocks.size() == 1);
    }

    private boolean isOnlyInput() {
        List<Block> path = blocks.get(0).path();
        return statement.top.allRanges().size() == path.size()
                && path.stream()
                        .allMatch(block ->
                                block.ranges().size() == 1 && block.locks().isEmpty())
                && path.stream().noneMatch(block -> block.subquery() != null);
    }

    /** The query's values have their types already, so nothing is left to read back from text. */
    private Source withRowsOf(String query) {
        Block block = blocks.get(0);
        Splice text = statement.splice();
        for (Query.Item item : Objects.requireNonNull(block.select()).items()) {
            Var column = block.stagedColumnIn(item.expr());
            if (column != null) {
                text.replace(item.expr().span(), column.name());
            }
        }
        String columns = SqlText.list(range().vars(), Var::name);
        text.replace(range().syntax().span(), " (%s\n) AS shardfold_rows (%s) ".formatted(query, columns));
        return Source.canonical(text.text());
    }

    private Range range() {
        return Objects.requireNonNull(blocks.get(0).stage());
    }

    /** The stage's columns, if each is selected in its own place. */
    List<ColumnType> describe() throws SQLException {
        return statement.describe(statement.text(blocks.get(0).tree().span()));
    }

    /** Whether each column is selected, in its own place. A constant can stand for one. */
    boolean selectsAll() {
        List<Var> columns = range().vars();
        return blocks.stream()
                .allMatch(block -> block.outputs().size() == columns.size()
                        && IntStream.range(0, columns.size()).allMatch(i -> {
                            Expr item = block.outputs().get(i).expr();
                            return item != null
                                    && Objects.requireNonNull(block.stage())
                                            .vars()
                                            .get(i)
                                            .equals(block.stagedColumnIn(item));
                        }));
    }

    /** The kind of key that a column is, if any. A collation of its own may find different strings equal, and so has none. */
    @Nullable
    KeyKind kind(int column) {
        KeyKind kind = range().vars().get(column).kind();
        return blocks.stream().allMatch(block -> block.outputs().get(column).kind() == kind) ? kind : null;
    }

    /** Makes the stage a share that is divided by this column. */
    void divide(int column, Splice text) {
        String label = new ShareLabel(column, kind(column) != null).sql();
        for (Block block : blocks) {
            From.Alias alias = Objects.requireNonNull(
                    Objects.requireNonNull(block.stage()).syntax().alias());
            text.replace(statement.firstToken(alias.span()), label);
        }
    }
}
