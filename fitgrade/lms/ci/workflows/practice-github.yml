# Marks the notebooks in practice/ on every push. This is no grade, and it needs no secret.
name: Practice

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "@PYTHON@"
      - name: Install fitgrade
        run: sh .fitgrade/install.sh
      - name: Check
        run: sh .fitgrade/check.sh
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: feedback
          path: |
            practice/*.feedback.html
            practice/*.junit.xml
          if-no-files-found: ignore
