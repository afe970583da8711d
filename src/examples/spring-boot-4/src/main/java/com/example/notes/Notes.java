package com.example.notes;

import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.jdbc.support.KeyHolder;
import org.springframework.stereotype.Repository;

/** Stores and reads the notes. */
@Repository
public class Notes {
    private final JdbcClient database;

    Notes(JdbcClient database) {
        this.database = database;
    }

    public long add(String author, String body) {
        KeyHolder key = new GeneratedKeyHolder();
        database.sql("INSERT INTO note (author, body) VALUES (?, ?)")
                .params(author, body)
                .update(key, "id");
        return key.getKeyAs(Long.class);
    }

    public List<String> by(String author) {
        return database.sql("SELECT body FROM note WHERE author = ? ORDER BY id")
                .param(author)
                .query(String.class)
                .list();
    }

    public List<String> latest(int count) {
        return database.sql("SELECT body FROM note ORDER BY id DESC LIMIT ?")
                .param(count)
                .query(String.class)
                .list();
    }
}
