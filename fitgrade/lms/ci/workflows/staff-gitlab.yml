# Vets the exercises, and grades each assignment that has a bundle in ci/bundles/.
# For a private project that only staff can read: it holds the solutions.
default:
  image: python:@PYTHON@
  before_script:
    - sh ci/install.sh

stages: [fetch, grade]

vet:
  stage: grade
  needs: []
  script:
    - fitgrade vet

# Give FITGRADE_TOKEN the environment scope "fetch". This job runs none of the students' code.
fetch:
  stage: fetch
  environment:
    name: fetch
    action: prepare
  script:
    - |
      if [ "$CI_PROJECT_VISIBILITY" != private ]; then
        echo "This project holds solutions and would show grades. Make it private."
        exit 1
      fi
    - fitgrade ci fetch
  artifacts:
    access: developer
    paths: [fetched]

grade:
  stage: grade
  needs: [fetch]
  script:
    - unset FITGRADE_TOKEN
    - fitgrade ci grade --summary reports/ci/summary.md
  artifacts:
    when: always
    access: developer
    paths: [reports/ci]
    reports:
      junit: reports/ci/*/junit.xml
