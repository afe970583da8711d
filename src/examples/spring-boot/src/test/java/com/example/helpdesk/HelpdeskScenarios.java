package com.example.helpdesk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.support.TransactionTemplate;

/** The application's tests. The subclasses differ in the URL that they give it. */
@SpringBootTest
@DirtiesContext
abstract class HelpdeskScenarios {
    @Autowired
    Helpdesk helpdesk;

    @Autowired
    Customers customers;

    @Autowired
    Tickets tickets;

    @Autowired
    TransactionTemplate transaction;

    @BeforeEach
    void removeTickets() {
        tickets.deleteAll();
    }

    long open(long tenant, String priority, String subject) {
        return Tenant.call(tenant, () -> helpdesk.open("founder@tenant" + tenant + ".example", priority, subject));
    }

    private List<Long> openOneInEachTenant() {
        return LongStream.rangeClosed(1, 6)
                .map(tenant -> open(tenant, "normal", "question " + tenant))
                .boxed()
                .toList();
    }

    @Test
    void aTenantSeesItsTicketsWithAllThatTheyReferTo() {
        openOneInEachTenant();
        long ticket = open(2, "urgent", "fire");
        Tenant.run(2, () -> helpdesk.reply(ticket, "coming"));
        helpdesk.reply(ticket, "done");

        assertThat(Tenant.call(2, helpdesk::inbox))
                .containsExactly(
                        "fire from founder, due in 1 h [coming, done]", "question 2 from founder, due in 24 h []");
    }

    @Test
    void aTenantCannotReachAnothersTicket() {
        long ticket = open(1, "low", "private");

        assertThatThrownBy(() -> Tenant.run(2, () -> helpdesk.reply(ticket, "hello")))
                .isInstanceOf(NoSuchElementException.class);
    }

    @Test
    void findsLocksAndDeletesByIdAlone() {
        List<Long> ids = openOneInEachTenant();
        helpdesk.close(ids.get(0));
        helpdesk.reply(ids.get(1), "a reply goes with its ticket");
        tickets.deleteById(ids.get(1));

        assertThat(tickets.findAllById(ids)).hasSize(5);
        assertThat(tickets.existsById(ids.get(1))).isFalse();
        assertThat(tickets.backlog()).extracting(Tickets.Backlog::tenantId).containsExactly(3L, 4L, 5L, 6L);
    }

    @Test
    void pagesThroughAllTenantsByAColumnThatIsNotSelected() {
        openOneInEachTenant();
        Sort newestFirst = Sort.by("id").descending();

        Page<String> page = tickets.subjects(null, PageRequest.of(1, 2, newestFirst));

        assertThat(page).containsExactly("question 4", "question 3");
        assertThat(page.getTotalElements()).isEqualTo(6);
        assertThat(tickets.subjects(5L, PageRequest.of(0, 2, newestFirst))).containsExactly("question 5");
    }

    @Test
    void reportsOnAllTenants() {
        open(1, "low", "a");
        open(4, "low", "b");
        open(4, "normal", "c");
        open(5, "urgent", "d");

        assertThat(helpdesk.closeAllFrom("tenant5.example")).isEqualTo(1);
        assertThat(tickets.backlog()).containsExactly(new Tickets.Backlog(4, 2, 24), new Tickets.Backlog(1, 1, 72));
    }

    @Test
    void anAddressIsUniqueAcrossTenantsAndAFailedBatchLeavesNothing() {
        List<Customer> batch = new ArrayList<>();
        for (long tenant = 1; tenant <= 6; tenant++) {
            batch.add(new Customer(tenant, "new" + tenant + "@mail.example", "New"));
        }
        long before = customers.count();
        for (long tenant = 2; tenant <= 6; tenant++) {
            List<Customer> withDuplicate = List.of(
                    new Customer(1, "fresh@mail.example", "Fresh"),
                    new Customer(tenant, "founder@tenant1.example", "Twin"));
            assertThatThrownBy(() -> customers.saveAll(withDuplicate))
                    .isInstanceOf(DataIntegrityViolationException.class);
        }

        customers.saveAll(batch);

        assertThat(customers.count()).isEqualTo(before + 6);
    }

    @Test
    void aStaleCopyLoses() {
        long id = open(3, "low", "contested");
        Ticket stale = transaction.execute(status -> tickets.findById(id).orElseThrow());
        helpdesk.close(id);

        assertThatThrownBy(() -> tickets.save(stale)).isInstanceOf(OptimisticLockingFailureException.class);
    }

    @Test
    void aRollbackUndoesTheWorkOfEveryTenant() {
        transaction.executeWithoutResult(status -> {
            for (long tenant = 1; tenant <= 6; tenant++) {
                helpdesk.open("founder@tenant" + tenant + ".example", "low", "undone");
            }
            assertThat(tickets.count()).isEqualTo(6);
            status.setRollbackOnly();
        });

        assertThat(tickets.count()).isZero();
    }

    @Test
    void keepsAnAttachmentAsALargeObject() {
        byte[] content = new byte[100_000];
        new Random(1).nextBytes(content);
        long id = open(6, "low", "see attached");
        helpdesk.attach(id, content);

        byte[] stored =
                transaction.execute(status -> tickets.findById(id).orElseThrow().getAttachment());

        assertThat(stored).isEqualTo(content);
    }
}
