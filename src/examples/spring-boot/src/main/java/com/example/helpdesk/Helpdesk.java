package com.example.helpdesk;

import jakarta.persistence.EntityManager;
import java.util.List;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** What agents and customers do. Each method is one transaction, for the current {@link Tenant}. */
@Service
@Transactional
public class Helpdesk {
    private final Customers customers;
    private final Tickets tickets;
    private final EntityManager entities;

    Helpdesk(Customers customers, Tickets tickets, EntityManager entities) {
        this.customers = customers;
        this.tickets = tickets;
        this.entities = entities;
    }

    public long open(String email, String priority, String subject) {
        Customer customer = customers.findByEmail(email).orElseThrow();
        return tickets.save(new Ticket(customer, entities.getReference(Priority.class, priority), subject))
                .getId();
    }

    public void reply(long ticket, String body) {
        tickets.findById(ticket).orElseThrow().reply(body);
    }

    public void attach(long ticket, byte[] content) {
        tickets.findById(ticket).orElseThrow().attach(content);
    }

    public void close(long ticket) {
        tickets.findLockedById(ticket).orElseThrow().close();
    }

    public int closeAllFrom(String domain) {
        return tickets.closeAllFrom("%@" + domain);
    }

    @Transactional(readOnly = true)
    public List<String> inbox() {
        return tickets.findAllByOrderBySubject().stream().map(Helpdesk::summary).toList();
    }

    private static String summary(Ticket ticket) {
        return "%s from %s, due in %d h %s"
                .formatted(
                        ticket.getSubject(),
                        ticket.getCustomer().getName(),
                        ticket.getPriority().getHoursToAnswer(),
                        ticket.getReplies().stream().map(Reply::getBody).toList());
    }
}
