-- The bank's own state.
CREATE TABLE accounts (id text PRIMARY KEY, balance bigint NOT NULL CHECK (balance >= 0));
INSERT INTO accounts VALUES ('alice', 10000), ('bob', 0);

-- The projection. It could be in another database.
CREATE TABLE statements (account_id text PRIMARY KEY, movements integer NOT NULL, net bigint NOT NULL);
