-- When the notebook's file was last written, which orders attempts that came with no time.
ALTER TABLE submissions ADD COLUMN saved_at TEXT;

-- What the site did with it. NULL if it came another way.
ALTER TABLE submissions ADD COLUMN upload TEXT CHECK (upload IN ('taken', 'refused'));
UPDATE submissions SET upload = 'taken' WHERE id IN (SELECT submission FROM uploads);
DROP TABLE uploads;
CREATE INDEX submissions_uploaded ON submissions (assignment) WHERE upload IS NOT NULL;

-- The names of files that were handed in but not stored. They were a sentence in `problem`.
ALTER TABLE submissions ADD COLUMN left_out TEXT NOT NULL DEFAULT '';
UPDATE submissions SET left_out = substr(problem, 51), problem = NULL
WHERE problem LIKE 'Links, or files with unsafe names, were left out: %' AND notebook IS NOT NULL;
