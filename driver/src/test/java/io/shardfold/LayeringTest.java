package io.shardfold;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.jdbc.PreferQueryMode;

class LayeringTest {
    private static final String INTERNAL = "io.shardfold.internal.";

    /** From the top down, as the manual lists them. A package may use only those that follow it. */
    private static final List<String> LAYERS = documentedLayers();

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.shardfold.internal");

    @Test
    void everyPackageHasALayer() {
        assertThat(CLASSES.stream().map(LayeringTest::layerOf).distinct()).containsExactlyInAnyOrderElementsOf(LAYERS);
    }

    @Test
    void dependenciesPointDown() {
        List<String> upward = CLASSES.stream()
                .flatMap(each -> each.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith(INTERNAL))
                .filter(use -> depthOf(use.getTargetClass()) < depthOf(use.getOriginClass()))
                .map(use -> use.getOriginClass().getName() + " uses "
                        + use.getTargetClass().getName())
                .distinct()
                .toList();
        assertThat(upward).isEmpty();
    }

    @Test
    void theFoldersOfALayerDoNotDependOnEachOtherInCircles() {
        slices().matching(INTERNAL + "(*).(*)..").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void parsingAndPlanningTalkToNoServer() {
        noClasses()
                .that()
                .resideInAnyPackage(INTERNAL + "sql..", INTERNAL + "plan..", INTERNAL + "planner..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Connection.class, Statement.class, ResultSet.class)
                .check(CLASSES);
    }

    /** {@code ColumnDefaults} also serves COPY, and sends no text of the application's statement. */
    @Test
    void writesSendTheirPartsThroughQueries() {
        noClasses()
                .that()
                .resideInAnyPackage(INTERNAL + "write..")
                .and()
                .doNotHaveSimpleName("ColumnDefaults")
                .should()
                .callMethod(Statements.class, "execute", Connection.class, Request.class, Notices.class)
                .because("only Queries.send keeps the parts of a plain statement from staying prepared")
                .check(CLASSES);
    }

    /** The two enums are part of pgjdbc's public API. The module {@code metadata} lies below {@code pg}. */
    @Test
    void onlyOnePackageUsesPgjdbcsInternals() {
        noClasses()
                .that()
                .resideOutsideOfPackages(INTERNAL + "pg..", INTERNAL + "metadata..")
                .should()
                .dependOnClassesThat(resideInAnyPackage("org.postgresql.core..", "org.postgresql.jdbc..")
                        .and(not(belongToAnyOf(PreferQueryMode.class, AutoSave.class))))
                .check(CLASSES);
    }

    private static List<String> documentedLayers() {
        try {
            return Files.readAllLines(Path.of("../docs/architecture.md")).stream()
                    .dropWhile(line -> !line.equals("| Package | Job |"))
                    .takeWhile(line -> line.startsWith("|"))
                    .filter(line -> line.startsWith("| `"))
                    .map(line -> line.substring(3, line.indexOf('`', 3)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int depthOf(JavaClass type) {
        return LAYERS.indexOf(layerOf(type));
    }

    private static String layerOf(JavaClass type) {
        String name = type.getPackageName().substring(INTERNAL.length());
        return LAYERS.contains(name) ? name : name.split("\\.")[0];
    }
}
