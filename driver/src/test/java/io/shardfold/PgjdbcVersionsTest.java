package io.shardfold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.shardfold.internal.pg.Pgjdbc;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The build runs this a second time, with the oldest pgjdbc that we support in place of the one we compile with. */
class PgjdbcVersionsTest {
    @Test
    @EnabledIfSystemProperty(named = "pgjdbc.oldest", matches = ".+")
    void theOldestIsOnTheClassPathAndIsAccepted() throws SQLException {
        assertThat(Pgjdbc.version()).isEqualTo(System.getProperty("pgjdbc.oldest"));
        Pgjdbc.requireSupported(Pgjdbc.version());
    }

    @Test
    void everyMemberThatWeLinkToExists() {
        JavaClasses ours = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("io.shardfold");
        List<JavaAccess<?>> uses = ours.stream()
                .flatMap(each -> each.getAccessesFromSelf().stream())
                .filter(use -> isOrExtendsPgjdbcs(use.getTargetOwner()))
                .toList();
        assertThat(uses).isNotEmpty();
        assertThat(uses.stream()
                        .filter(use -> use.getTarget().resolveMember().isEmpty())
                        .map(JavaAccess::getDescription))
                .isEmpty();
    }

    private static boolean isOrExtendsPgjdbcs(JavaClass type) {
        return !type.isArray()
                && (type.getName().startsWith("org.postgresql.")
                        || type.getRawSuperclass()
                                .filter(PgjdbcVersionsTest::isOrExtendsPgjdbcs)
                                .isPresent());
    }

    @ParameterizedTest
    @ValueSource(strings = {"42.7.2", "42.6.12", "42.2.27.jre7"})
    void anOlderOneIsRefusedByName(String version) {
        assertThatThrownBy(() -> Pgjdbc.requireSupported(version))
                .hasMessageContaining("needs pgjdbc 42.7.3 or later, but the class path has " + version);
    }
}
