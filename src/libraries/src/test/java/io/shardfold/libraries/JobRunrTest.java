package io.shardfold.libraries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.jobs.states.StateName;
import org.jobrunr.scheduling.JobScheduler;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.storage.JobStats;
import org.jobrunr.storage.StorageProvider;
import org.jobrunr.storage.sql.common.SqlStorageProviderFactory;
import org.jobrunr.utils.mapper.JsonMapper;
import org.jobrunr.utils.mapper.jackson.JacksonJsonMapper;

/** Public, because JobRunr calls {@link #send} by reflection. */
public class JobRunrTest extends StockSchemaTest {
    private static final int JOBS = 40;
    private static final Queue<Integer> SENT = new ConcurrentLinkedQueue<>();

    public static void send(int letter) {
        SENT.add(letter);
    }

    @Override
    void createSchema(DataSource source) {
        SqlStorageProviderFactory.using(source).close();
    }

    @Override
    String distribution() {
        return "SELECT shardfold_distribute('id', 'jobrunr_jobs', 'jobrunr_recurring_jobs', 'jobrunr_metadata')";
    }

    @Override
    List<String> work(DataSource source, String round) {
        SENT.clear();
        JsonMapper json = new JacksonJsonMapper();
        try (StorageProvider storage = SqlStorageProviderFactory.using(source)) {
            storage.setJobMapper(new JobMapper(json));
            JobScheduler scheduler = new JobScheduler(storage);
            scheduler.enqueue(IntStream.range(1, JOBS).boxed(), letter -> send(letter));
            scheduler.schedule(Instant.now(), () -> send(0));
            scheduler.schedule(Instant.now().plus(Duration.ofDays(1)), () -> send(101));
            scheduler.delete(scheduler.enqueue(() -> send(102)));
            scheduler.scheduleRecurrently(round, Duration.ofDays(1), () -> send(103));

            runTwoServers(storage, json);
            assertThat(SENT)
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.range(0, JOBS).boxed().toList());
            JobStats stats = storage.getJobStats();
            int purged = storage.deleteJobsPermanently(StateName.SUCCEEDED, Instant.now());
            return List.of(
                    "enqueued " + stats.getEnqueued(),
                    "succeeded " + stats.getSucceeded(),
                    "failed " + stats.getFailed(),
                    "deleted " + stats.getDeleted(),
                    "recurring " + stats.getRecurringJobs(),
                    "purged " + purged);
        }
    }

    /** They compete for the jobs, each of which must run once. */
    private static void runTwoServers(StorageProvider storage, JsonMapper json) {
        List<BackgroundJobServer> servers = IntStream.range(0, 2)
                .mapToObj(number -> new BackgroundJobServer(
                        storage,
                        json,
                        null,
                        BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
                                .andPollIntervalInSeconds(5)
                                .andWorkerCount(3)))
                .toList();
        servers.forEach(BackgroundJobServer::start);
        try {
            await().atMost(Duration.ofMinutes(2)).until(() -> storage.countJobs(StateName.SUCCEEDED) == JOBS);
        } finally {
            servers.forEach(BackgroundJobServer::stop);
        }
    }
}
