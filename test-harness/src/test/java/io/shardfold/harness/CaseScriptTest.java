package io.shardfold.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class CaseScriptTest {
    @Test
    void groupsStatementsIntoCasesAndKeepsBodiesWhole() {
        CaseScript script = CaseScript.parse("""
                DO $$ BEGIN
                  PERFORM 1;
                END $$;

                -- case: second
                -- An ordinary comment isn't a note.
                -- nodes: 1
                SELECT 'a;
                b';
                SELECT 2;
                """);
        assertThat(script.cases()).extracting(CaseScript.Case::name).containsExactly("setup", "second");
        List<CaseScript.Step> steps = script.cases().get(1).steps();
        assertThat(steps).extracting(CaseScript.Step::sql).containsExactly("SELECT 'a;\nb'", "SELECT 2");
        assertThat(steps.get(0).note(CaseScript.Note.NODES)).contains("1");
        assertThat(steps.get(1).notes()).isEmpty();
    }

    @Test
    void anUnfinishedStatementIsAnError() {
        assertThatThrownBy(() -> CaseScript.parse("SELECT 1")).hasMessageContaining("SELECT 1");
    }
}
