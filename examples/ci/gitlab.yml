# Add to .gitlab-ci.yml, and set the CI variable BUNDLESCAN_REPOSITORY to the git URL of bundlescan.
bundlescan:
  image: python:3.15
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    BUNDLESCAN_CACHE_DIR: $CI_PROJECT_DIR/.bundlescan-cache
  cache:
    key: bundlescan
    paths: [.bundlescan-cache]
    when: always
  script:
    - pip install --quiet "git+$BUNDLESCAN_REPOSITORY"
    - bundlescan check --output html=bundlescan.html --output markdown=bundlescan.md
  artifacts:
    when: always
    expose_as: bundlescan report
    paths: [bundlescan.html, bundlescan.md]
