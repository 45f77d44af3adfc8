-- NULL if `content` is the file itself. Otherwise it is a zlib stream that gives this many bytes.
-- From here on, `capture` and `cells_html` may be zlib streams too. Those are blobs, not text.
ALTER TABLE contents ADD COLUMN unpacked_size INTEGER;
