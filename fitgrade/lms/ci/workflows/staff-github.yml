# Vets the exercises, and grades each assignment that has a bundle in ci/bundles/.
# For a private repository that only staff can read: it holds the solutions.
name: Course

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  vet:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "@PYTHON@"
      - name: Install fitgrade
        run: sh ci/install.sh
      - name: Vet the exercises
        run: fitgrade vet

  # The only job with the token. It runs none of the students' code.
  fetch:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Refuse a repository that students can read
        env:
          VISIBILITY: ${{ github.event.repository.visibility }}
        run: |
          if [ "$VISIBILITY" != private ]; then
            echo "This repository holds solutions and would show grades. Make it private."
            exit 1
          fi
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "@PYTHON@"
      - name: Install fitgrade
        run: sh ci/install.sh
      - name: Fetch the students' repositories
        env:
          FITGRADE_REPOSITORIES: ${{ vars.FITGRADE_REPOSITORIES }}
          FITGRADE_TOKEN: ${{ secrets.FITGRADE_TOKEN }}
        run: fitgrade ci fetch
      - uses: actions/upload-artifact@v5
        with:
          name: fetched
          path: fetched
          if-no-files-found: ignore

  grade:
    needs: fetch
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "@PYTHON@"
      - uses: actions/download-artifact@v6
        with:
          pattern: fetched
          path: fetched
          merge-multiple: true
      - name: Install fitgrade
        run: sh ci/install.sh
      - name: Grade
        run: fitgrade ci grade --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: grades
          path: reports/ci
          if-no-files-found: ignore
