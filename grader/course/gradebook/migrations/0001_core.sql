-- Students are named by their id's key. Times are ISO 8601 in UTC.

CREATE TABLE variants (
    assignment TEXT NOT NULL,
    owner TEXT NOT NULL,        -- a student or a team
    draw INTEGER NOT NULL,
    exercise TEXT NOT NULL,
    frozen TEXT NOT NULL,
    PRIMARY KEY (assignment, owner, draw, exercise)
);

-- Every set of data that a student was ever given. The last one is current.
CREATE TABLE handouts (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    student TEXT NOT NULL,
    owner TEXT NOT NULL,
    draw INTEGER NOT NULL
);
CREATE INDEX handouts_by_student ON handouts (assignment, student);
CREATE INDEX handouts_by_owner ON handouts (assignment, owner);

CREATE TABLE contents (
    digest TEXT PRIMARY KEY,
    content BLOB NOT NULL
);

CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    student TEXT,               -- NULL until somebody says whose it is
    owner TEXT,                 -- whose data that student had at the time
    source TEXT NOT NULL,
    notebook TEXT,
    files TEXT NOT NULL,        -- each file's name and digest
    problem TEXT,
    submitted_at TEXT,
    received_at TEXT NOT NULL,
    late INTEGER NOT NULL,
    rank TEXT NOT NULL,         -- orders the attempts of one batch
    corrects INTEGER REFERENCES submissions (id),
    deduction REAL NOT NULL,
    doubt TEXT                  -- why it came with no student
);
CREATE INDEX submissions_by_student ON submissions (assignment, student);
CREATE INDEX submissions_by_owner ON submissions (assignment, owner);

CREATE TABLE runs (
    submission INTEGER PRIMARY KEY REFERENCES submissions (id),
    capture TEXT NOT NULL,
    cells_html TEXT NOT NULL
);

CREATE TABLE results (
    submission INTEGER PRIMARY KEY REFERENCES submissions (id),
    status TEXT NOT NULL CHECK (status IN ('graded', 'unreadable', 'failed')),
    problem TEXT NOT NULL,
    digest TEXT NOT NULL,       -- of the solutions and settings that gave these marks
    assessment TEXT NOT NULL
);

-- Flags that come from comparing submissions. They are never part of a mark.
CREATE TABLE evidence (
    submission INTEGER NOT NULL REFERENCES submissions (id),
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    other TEXT
);
CREATE INDEX evidence_by_submission ON evidence (submission);

-- Every decision of the staff. Rows are only added; the last of a kind and subject holds.
CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    student TEXT NOT NULL,      -- '' for the whole assignment
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    value TEXT NOT NULL,
    who TEXT NOT NULL,
    why TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX journal_by_student ON journal (assignment, student);
