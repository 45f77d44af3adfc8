-- What each regrade replaced, so that it can be undone.
CREATE TABLE replaced (
    regrade INTEGER NOT NULL REFERENCES journal (id),
    submission INTEGER NOT NULL REFERENCES submissions (id),
    student TEXT NOT NULL,      -- whose it was at the time
    status TEXT NOT NULL,
    problem TEXT NOT NULL,
    digest TEXT NOT NULL,
    assessment TEXT NOT NULL,
    capture TEXT,               -- NULL unless the notebook was run again
    cells_html TEXT,
    PRIMARY KEY (regrade, submission)
);
