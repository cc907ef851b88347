# Set PROBATE_ARCHIVE and PROBATE_ARCHIVE_SHA256 as CI/CD variables. Keep the jobs for tests, for bundles or both.
default:
  image: buildpack-deps:bookworm-curl
  before_script:
    - curl --fail --location --output /tmp/probate.tar.gz "$PROBATE_ARCHIVE"
    - echo "$PROBATE_ARCHIVE_SHA256  /tmp/probate.tar.gz" | sha256sum --check
    - tar -xzf /tmp/probate.tar.gz -C /usr/local --strip-components=1

tests:
  image: python:3.13.7
  parallel: 4
  script:
    - pip install --editable . pytest
    - probate test --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX" -- pytest -q
  artifacts: &shards
    when: always
    paths: [shards]

bundles:
  parallel: 4
  script:
    - probate check --list bundles.txt --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts: *shards

.merge:
  when: always
  script:
    - probate merge shards/* --junit junit.xml
  artifacts:
    when: always
    reports:
      junit: junit.xml

merge-tests:
  extends: .merge
  needs: [tests]

merge-bundles:
  extends: .merge
  needs: [bundles]
