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
        return of(statement, stage.firstParameter(), stage.columns())
                .filter(reading -> reading.blocks.size() == 1)
                .map(reading -> {
                    Range rows = reading.range();
                    String derived = " (%s) AS shardfold_rows (%s) "
                            .formatted(query.canonical(), SqlText.list(rows.vars(), Var::name));
                    return Source.canonical(statement
                            .splice()
                            .replace(rows.syntax().span(), derived)
                            .text());
                });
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
