-- When each choice of a submission was first marked. A regrade or a rerun does not move that.
CREATE TABLE choices_marked (
    submission INTEGER NOT NULL REFERENCES submissions (id),
    answer TEXT NOT NULL,
    choice TEXT NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (submission, answer, choice)
);

-- Whether the assignment was an exam when it came.
ALTER TABLE submissions ADD COLUMN in_exam INTEGER NOT NULL DEFAULT 0;
