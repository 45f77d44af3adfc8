-- LTI 1.3. A context is a course in the LMS, and a column is a line item of its gradebook.

CREATE TABLE lti_platforms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    deployments TEXT NOT NULL,  -- a JSON list
    login_url TEXT NOT NULL,
    keys_url TEXT NOT NULL,
    token_url TEXT NOT NULL,
    audience TEXT NOT NULL,
    sites TEXT NOT NULL,        -- a JSON list of where else its services are
    UNIQUE (issuer, client_id)
);

-- A context gives nobody anything while it has a code: it waits for `fitgrade lti bind`.
CREATE TABLE lti_contexts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    platform INTEGER NOT NULL REFERENCES lti_platforms (id) ON DELETE CASCADE,
    deployment TEXT NOT NULL,
    context TEXT NOT NULL,
    title TEXT NOT NULL,
    code TEXT UNIQUE,
    offered_by TEXT NOT NULL,
    offered_at TEXT NOT NULL,
    members_url TEXT NOT NULL DEFAULT '',
    columns_url TEXT NOT NULL DEFAULT '',
    listed_at TEXT,             -- when its columns were last asked for
    problem TEXT NOT NULL DEFAULT '',
    UNIQUE (platform, deployment, context)
);

CREATE TABLE lti_nonces (
    nonce TEXT PRIMARY KEY,
    expires_at TEXT NOT NULL
);

CREATE TABLE lti_accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    context INTEGER NOT NULL REFERENCES lti_contexts (id) ON DELETE CASCADE,
    subject TEXT NOT NULL,      -- the LMS's own id for the user
    label TEXT NOT NULL,
    student TEXT,               -- NULL while it is in doubt
    doubt TEXT NOT NULL,
    UNIQUE (context, subject),
    UNIQUE (context, student)
);

CREATE TABLE lti_columns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    context INTEGER NOT NULL REFERENCES lti_contexts (id) ON DELETE CASCADE,
    url TEXT NOT NULL,
    assignment TEXT NOT NULL,
    resource TEXT,              -- its resourceId when last listed, or NULL if it never was
    UNIQUE (context, url)
);

-- The outbox. A newer score takes the place of an older one, which can then never overtake it.
CREATE TABLE lti_scores (
    column_id INTEGER NOT NULL REFERENCES lti_columns (id) ON DELETE CASCADE,
    account INTEGER NOT NULL REFERENCES lti_accounts (id) ON DELETE CASCADE,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'refused', 'sent', 'withheld')),
    score TEXT,                 -- as JSON, or NULL while it is withheld
    problem TEXT NOT NULL,
    queued_at TEXT NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    next_try TEXT,
    stamp TEXT,                 -- the timestamp of the last post
    held REAL,                  -- the last score that the LMS acknowledged
    PRIMARY KEY (column_id, account)
);
