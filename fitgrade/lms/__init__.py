"""Routes to and from an LMS, an autograding service or CI."""
