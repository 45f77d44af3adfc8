# Marks the notebooks in practice/ on every push. This is no grade, and it needs no secret.
check:
  image: python:@PYTHON@
  script:
    - sh .fitgrade/install.sh
    - sh .fitgrade/check.sh
  artifacts:
    when: always
    paths: [practice/*.feedback.html]
    reports:
      junit: practice/*.junit.xml
