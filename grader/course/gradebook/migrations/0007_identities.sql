-- Who each key was when roster.csv was last accepted. Those who have left stay.
CREATE TABLE identities (
    key TEXT PRIMARY KEY,
    id TEXT NOT NULL,           -- as the roster spelt it
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    aliases TEXT NOT NULL       -- as JSON: ids in other systems, and former ids
);

-- Each time that a student's records moved to another key.
CREATE TABLE renames (
    old TEXT NOT NULL,
    new TEXT NOT NULL
);
CREATE INDEX renames_by_old ON renames (old);
