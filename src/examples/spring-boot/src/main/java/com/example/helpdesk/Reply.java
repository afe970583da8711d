package com.example.helpdesk;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.util.UUID;
import org.hibernate.annotations.TenantId;

/** One message in a ticket. */
@Entity
public class Reply {
    @Id
    @GeneratedValue(strategy = GenerationType.UUID)
    private UUID id;

    @TenantId
    private Long tenantId;

    @ManyToOne(fetch = FetchType.LAZY, optional = false)
    private Ticket ticket;

    private String body;

    protected Reply() {}

    Reply(Ticket ticket, String body) {
        this.tenantId = ticket.getTenantId();
        this.ticket = ticket;
        this.body = body;
    }

    public String getBody() {
        return body;
    }
}
