package io.shardfold.internal.session;

import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** For a class whose tests share one cluster, and each start with an empty {@link Bank}. */
abstract class WithBank {
    static TestCluster cluster;
    static Bank bank;

    @BeforeAll
    static void createBank(TestCluster shared) throws SQLException {
        cluster = shared;
        bank = new Bank(cluster);
    }

    @BeforeEach
    void resetBank() throws SQLException {
        bank.reset();
    }
}
