CREATE TABLE note (
    author text NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    body text NOT NULL,
    PRIMARY KEY (author, id)
);
SELECT create_distributed_table('note', 'author');
