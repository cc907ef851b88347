# Set PROBATE_ARCHIVE and PROBATE_ARCHIVE_SHA256 as CI/CD variables.
default:
  image: buildpack-deps:bookworm-curl
  before_script:
    - curl --fail --location --output /tmp/probate.tar.gz "$PROBATE_ARCHIVE"
    - echo "$PROBATE_ARCHIVE_SHA256  /tmp/probate.tar.gz" | sha256sum --check
    - tar -xzf /tmp/probate.tar.gz -C /usr/local --strip-components=1

check:
  parallel: 4
  script:
    - probate check --list bundles.txt --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards]

merge:
  needs: [check]
  when: always
  script:
    - probate merge shards/* --junit junit.xml
  artifacts:
    when: always
    reports:
      junit: junit.xml
