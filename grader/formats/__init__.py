"""The kinds of file that people bring and get: notebooks, spreadsheets and HTML."""
