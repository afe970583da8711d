package io.shardfold.libraries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.Job;
import org.springframework.batch.core.JobInstance;
import org.springframework.batch.core.JobParameters;
import org.springframework.batch.core.JobParametersBuilder;
import org.springframework.batch.core.Step;
import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.explore.support.JobExplorerFactoryBean;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.launch.support.TaskExecutorJobLauncher;
import org.springframework.batch.core.repository.JobInstanceAlreadyCompleteException;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JobRepositoryFactoryBean;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.item.database.builder.JdbcCursorItemReaderBuilder;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.PlatformTransactionManager;

class SpringBatchTest extends StockSchemaTest {
    private static final int RUNS = 6;

    @Override
    void createSchema(DataSource source) {
        new ResourceDatabasePopulator(new ClassPathResource("org/springframework/batch/core/schema-postgresql.sql"))
                .execute(source);
        new JdbcTemplate(source).execute("""
                CREATE TABLE invoices AS SELECT id FROM generate_series(1, 25) id;
                CREATE TABLE reminders (invoice int)""");
    }

    @Override
    String distribution() {
        return """
                SELECT create_distributed_table('batch_job_instance', 'job_instance_id'),
                    shardfold_distribute('job_execution_id', 'batch_job_execution', 'batch_job_execution_params',
                        'batch_job_execution_context', 'batch_step_execution'),
                    create_distributed_table('batch_step_execution_context', 'step_execution_id'),
                    create_distributed_table('invoices', 'id'), create_distributed_table('reminders', 'invoice')""";
    }

    @Override
    List<String> work(DataSource source, String round) throws Exception {
        PlatformTransactionManager transactions = new DataSourceTransactionManager(source);
        JobRepository repository = repository(source, transactions);
        TaskExecutorJobLauncher launcher = new TaskExecutorJobLauncher();
        launcher.setJobRepository(repository);
        launcher.afterPropertiesSet();
        for (int run = 0; run < RUNS; run++) {
            Job job = new JobBuilder("remind", repository)
                    .start(stepThatFailsOnce(source, repository, transactions))
                    .build();
            JobParameters parameters =
                    new JobParametersBuilder().addString("run", round + run).toJobParameters();
            assertThat(launcher.run(job, parameters).getStatus()).isEqualTo(BatchStatus.FAILED);
            assertThat(launcher.run(job, parameters).getStatus()).isEqualTo(BatchStatus.COMPLETED);
            assertThatThrownBy(() -> launcher.run(job, parameters))
                    .isInstanceOf(JobInstanceAlreadyCompleteException.class);
        }
        JobExplorer explorer = explorer(source, transactions);
        repository.deleteJobInstance(explorer.getLastJobInstance("remind"));

        List<String> seen = new ArrayList<>();
        for (JobInstance instance : explorer.getJobInstances("remind", 0, 100)) {
            explorer.getJobExecutions(instance).forEach(execution -> execution
                    .getStepExecutions()
                    .forEach(step -> seen.add(execution.getJobParameters() + " " + step.getSummary())));
        }
        seen.add(new JdbcTemplate(source).queryForObject("SELECT count(*) FROM reminders", String.class));
        return seen;
    }

    /** It fails in its second chunk, and a restart goes on from there. */
    private static Step stepThatFailsOnce(
            DataSource source, JobRepository repository, PlatformTransactionManager transactions) {
        AtomicBoolean failed = new AtomicBoolean();
        return new StepBuilder("send", repository)
                .<Integer, Integer>chunk(10, transactions)
                .reader(new JdbcCursorItemReaderBuilder<Integer>()
                        .name("invoices")
                        .dataSource(source)
                        .sql("SELECT id FROM invoices ORDER BY id")
                        .rowMapper((row, number) -> row.getInt(1))
                        .build())
                .writer(chunk -> {
                    chunk.forEach(id -> new JdbcTemplate(source).update("INSERT INTO reminders VALUES (?)", id));
                    if (chunk.getItems().contains(15) && !failed.getAndSet(true)) {
                        throw new IllegalStateException("the mail server is down");
                    }
                })
                .build();
    }

    private static JobRepository repository(DataSource source, PlatformTransactionManager transactions)
            throws Exception {
        JobRepositoryFactoryBean factory = new JobRepositoryFactoryBean();
        // Its default, SERIALIZABLE, must keep to one server. The unique key of an instance still stops a second
        // launch.
        factory.setIsolationLevelForCreate("ISOLATION_REPEATABLE_READ");
        factory.setDataSource(source);
        factory.setTransactionManager(transactions);
        factory.afterPropertiesSet();
        return factory.getObject();
    }

    private static JobExplorer explorer(DataSource source, PlatformTransactionManager transactions) throws Exception {
        JobExplorerFactoryBean factory = new JobExplorerFactoryBean();
        factory.setDataSource(source);
        factory.setTransactionManager(transactions);
        factory.afterPropertiesSet();
        return factory.getObject();
    }
}
