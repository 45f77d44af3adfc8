-- The site. A person is a role and a subject: a student's key, or the name of one of the staff.
-- Of links and sessions only digests are kept, so a copy of this file signs nobody in.

CREATE TABLE links (
    digest TEXT PRIMARY KEY,
    role TEXT NOT NULL CHECK (role IN ('student', 'ta', 'instructor')),
    subject TEXT NOT NULL,
    expires_at TEXT             -- NULL holds until it is revoked
);

CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    role TEXT NOT NULL CHECK (role IN ('student', 'ta', 'instructor')),
    subject TEXT NOT NULL,
    expires_at TEXT NOT NULL
);

-- Where the site was last served, for making links.
CREATE TABLE site (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    url TEXT NOT NULL
);

-- The submissions that came through the site, which grades them and counts them as attempts.
CREATE TABLE uploads (
    submission INTEGER PRIMARY KEY REFERENCES submissions (id)
);

-- Remarks that markers use again, in every assignment that asks for the answer.
CREATE TABLE rubric (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    answer TEXT NOT NULL,       -- exercise.answer
    remark TEXT NOT NULL,
    share REAL NOT NULL,        -- of the answer's points, lost
    retired INTEGER NOT NULL DEFAULT 0
);
