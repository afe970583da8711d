package io.shardfold.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.flowable.engine.HistoryService;
import org.flowable.engine.ManagementService;
import org.flowable.engine.ProcessEngine;
import org.flowable.engine.ProcessEngineConfiguration;
import org.flowable.engine.RuntimeService;
import org.flowable.engine.TaskService;
import org.flowable.task.api.Task;

class FlowableTest extends StockSchemaTest {
    private static final int ORDERS = 8;

    @Override
    void createSchema(DataSource source) {
        engine(source).close();
    }

    /** Whatever belongs to a process instance goes to its node. */
    @Override
    String distribution() {
        return """
                SELECT create_reference_table('act_re_procdef'), create_distributed_table('act_ge_bytearray', 'id_');
                SELECT create_distributed_table(table_name::regclass, column_name::text) FROM information_schema.columns
                WHERE table_name ~ '^act_(ru|hi)_' AND column_name IN ('proc_inst_id_', 'process_instance_id_')""";
    }

    @Override
    List<String> work(DataSource source, String round) {
        ProcessEngine engine = engine(source);
        try {
            String deployment = deploy(engine);
            for (int order = 0; order < ORDERS; order++) {
                Map<String, Object> variables = Map.of("amount", 100 * order, "lines", new ArrayList<>(List.of(order)));
                engine.getRuntimeService().startProcessInstanceByKey("order", round + order, variables);
            }
            List<String> seen = new ArrayList<>(state(engine));
            approve(engine);
            seen.addAll(state(engine));
            payAndShip(engine);
            seen.addAll(state(engine));
            assertThat(engine.getHistoryService()
                            .createHistoricProcessInstanceQuery()
                            .deploymentId(deployment)
                            .unfinished()
                            .count())
                    .isEqualTo(1);

            String withdrawn = deploy(engine);
            engine.getRuntimeService().startProcessInstanceByKey("order", Map.of("amount", 1));
            engine.getRepositoryService().deleteDeployment(withdrawn, true);
            seen.addAll(state(engine));
            return seen;
        } finally {
            engine.close();
        }
    }

    /** Of the orders that wait, the cheapest is left and the next cancelled. */
    private static void approve(ProcessEngine engine) {
        TaskService tasks = engine.getTaskService();
        for (Task task : tasks.createTaskQuery()
                .taskCandidateGroup("managers")
                .processVariableValueGreaterThan("amount", 100)
                .list()) {
            tasks.claim(task.getId(), "ada");
            tasks.addComment(task.getId(), task.getProcessInstanceId(), "fine");
            tasks.complete(task.getId(), Map.of("approved", true));
        }
        RuntimeService runtime = engine.getRuntimeService();
        runtime.deleteProcessInstance(
                runtime.createProcessInstanceQuery()
                        .variableValueEquals("amount", 100)
                        .singleResult()
                        .getId(),
                "cancelled");
    }

    private static void payAndShip(ProcessEngine engine) {
        ManagementService jobs = engine.getManagementService();
        jobs.createJobQuery().list().forEach(job -> jobs.executeJob(job.getId()));
        engine.getRuntimeService().signalEventReceived("paid");
        jobs.createTimerJobQuery()
                .elementId("transit")
                .list()
                .forEach(timer -> jobs.executeJob(
                        jobs.moveTimerToExecutableJob(timer.getId()).getId()));
    }

    private static List<String> state(ProcessEngine engine) {
        List<String> seen = new ArrayList<>();
        engine.getManagementService().getTableCount().forEach((table, rows) -> seen.add(table + " " + rows));
        HistoryService history = engine.getHistoryService();
        history.createHistoricProcessInstanceQuery()
                .includeProcessVariables()
                .list()
                .forEach(order -> seen.add("%s %s %s"
                        .formatted(
                                order.getBusinessKey(),
                                order.getEndActivityId(),
                                new TreeMap<>(order.getProcessVariables()))));
        history.createHistoricTaskInstanceQuery()
                .orderByTaskAssignee()
                .asc()
                .listPage(2, 5)
                .forEach(task -> seen.add("task of " + task.getAssignee()));
        seen.sort(null);
        return seen;
    }

    private static String deploy(ProcessEngine engine) {
        return engine.getRepositoryService()
                .createDeployment()
                .addClasspathResource("io/shardfold/libraries/order.bpmn20.xml")
                .deploy()
                .getId();
    }

    private static ProcessEngine engine(DataSource source) {
        return ProcessEngineConfiguration.createStandaloneProcessEngineConfiguration()
                .setDataSource(source)
                .setDatabaseSchemaUpdate(ProcessEngineConfiguration.DB_SCHEMA_UPDATE_TRUE)
                .buildProcessEngine();
    }
}
