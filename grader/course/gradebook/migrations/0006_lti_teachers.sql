-- Moodle's launch calls every teacher an instructor, and its member list calls some students.

-- What Moodle showed at their last launch as a teacher. NULL for all other accounts.
ALTER TABLE lti_accounts ADD COLUMN shown_role TEXT CHECK (shown_role IN ('ta', 'instructor'));

-- Set by `fitgrade lti role`.
ALTER TABLE lti_accounts ADD COLUMN given_role TEXT CHECK (given_role IN ('ta', 'instructor'));

ALTER TABLE lti_accounts ADD COLUMN has_deep_linked INTEGER NOT NULL DEFAULT 0;

-- The student whom a teacher was taken for, until staff have seen to it.
ALTER TABLE lti_accounts ADD COLUMN taken_for TEXT;

-- Whether the roster had the student before the link. Earlier links do not say, and get 0.
ALTER TABLE lti_accounts ADD COLUMN was_listed INTEGER NOT NULL DEFAULT 0;

-- Until now, a non-editing teacher could offer a course and sign in as an instructor. A session
-- does not say how it began, so only those who hold an instructor's link keep theirs.
DELETE FROM lti_contexts WHERE code IS NOT NULL AND platform IN (
    SELECT id FROM lti_platforms WHERE issuer NOT LIKE 'https://canvas.%instructure.com'
);

DELETE FROM sessions WHERE role = 'instructor'
    AND subject NOT IN (SELECT subject FROM links WHERE role = 'instructor')
    AND EXISTS (SELECT 1 FROM lti_platforms WHERE issuer NOT LIKE 'https://canvas.%instructure.com');
