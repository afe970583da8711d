package com.example.helpdesk;

import jakarta.persistence.LockModeType;
import java.util.List;
import java.util.Optional;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.EntityGraph;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;

/** Finds and changes tickets, within a tenant and across them. */
public interface Tickets extends JpaRepository<Ticket, Long> {
    /** One line of the operator's report on all tenants. */
    record Backlog(long tenantId, long tickets, int shortestDeadline) {}

    /** One query. Loaded lazily, the replies would be asked for without their tenant, and so on every node. */
    @EntityGraph(attributePaths = {"customer", "priority", "replies"})
    List<Ticket> findAllByOrderBySubject();

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    Optional<Ticket> findLockedById(long id);

    @Query("select t.subject from Ticket t where (:tenantId is null or t.tenantId = :tenantId)")
    Page<String> subjects(Long tenantId, Pageable page);

    @Query("""
            select t.tenantId, count(t), min(t.priority.hoursToAnswer) from Ticket t
            where t.closedAt is null group by t.tenantId order by count(t) desc, t.tenantId""")
    List<Backlog> backlog();

    @Modifying
    @Query("update Ticket t set t.closedAt = instant where t.customer.email like :pattern and t.closedAt is null")
    int closeAllFrom(String pattern);
}
