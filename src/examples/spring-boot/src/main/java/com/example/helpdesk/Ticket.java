package com.example.helpdesk;

import jakarta.persistence.CascadeType;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderBy;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.annotations.TenantId;

/** A customer's question, and the replies to it. */
@Entity
public class Ticket {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    @TenantId
    private Long tenantId;

    @Version
    private int version;

    @ManyToOne(fetch = FetchType.LAZY, optional = false)
    private Customer customer;

    @ManyToOne(fetch = FetchType.LAZY, optional = false)
    private Priority priority;

    private String subject;

    @Lob
    private byte[] attachment;

    private Instant closedAt;

    @OneToMany(mappedBy = "ticket", cascade = CascadeType.ALL, orphanRemoval = true)
    @OrderBy("body")
    private List<Reply> replies = new ArrayList<>();

    protected Ticket() {}

    public Ticket(Customer customer, Priority priority, String subject) {
        this.tenantId = customer.getTenantId();
        this.customer = customer;
        this.priority = priority;
        this.subject = subject;
    }

    public void reply(String body) {
        replies.add(new Reply(this, body));
    }

    public void attach(byte[] content) {
        attachment = content;
    }

    public void close() {
        closedAt = Instant.now();
    }

    public Long getId() {
        return id;
    }

    public long getTenantId() {
        return tenantId;
    }

    public Customer getCustomer() {
        return customer;
    }

    public Priority getPriority() {
        return priority;
    }

    public String getSubject() {
        return subject;
    }

    public byte[] getAttachment() {
        return attachment;
    }

    public List<Reply> getReplies() {
        return replies;
    }
}
