-- What an assignment was at each hand-out or regrade. Its files are in `contents`.
-- One that was handed out before editions gets its first when it is next opened.
CREATE TABLE editions (
    assignment TEXT NOT NULL,
    number INTEGER NOT NULL,
    made_at TEXT NOT NULL,
    is_handed_out INTEGER NOT NULL,
    exercises TEXT NOT NULL,
    is_guessed INTEGER NOT NULL,
    PRIMARY KEY (assignment, number)
);

-- The edition that a student was given, and the one that a marked notebook turned out to be.
ALTER TABLE handouts ADD COLUMN edition INTEGER NOT NULL DEFAULT 1;
ALTER TABLE results ADD COLUMN edition INTEGER NOT NULL DEFAULT 1;
ALTER TABLE replaced ADD COLUMN edition INTEGER NOT NULL DEFAULT 1;
