# Verifies each merge request's ledgers from scratch. This runs the merge request's own commands,
# so give it no secret that its author may not have.
gates:
  # The image needs git, curl and whatever the checks need; cargo only if there is no release.
  image: rust:latest
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Spelled out, since a fork's pipeline sees none of this project's variables.
    GATES_SOURCE: @SOURCE@
    GATES_VERSION: @VERSION@
    PROJECT_ROOT: @ROOT@
  script:
    # GitLab shows approvals only to a token. Store one with the read_api scope as the masked
    # variable GATES_REVIEW_TOKEN, and retry this job once the merge request is approved.
    - |
      reviewer=
      if [ -n "$GATES_REVIEW_TOKEN" ]; then
        command -v jq > /dev/null || { apt-get update -qq && apt-get install -y -qq jq; }
        request="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID"
        ask() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $GATES_REVIEW_TOKEN" "$1"; }
        author=$(ask "$request" | jq --exit-status .author.id)
        reviewer=$(ask "$request/approvals" | jq --raw-output --argjson author "$author" \
          '[.approved_by[].user | select(.id != $author) | .username][0] // ""')
      fi
      unset GATES_REVIEW_TOKEN
    - |
      archive=gates-$GATES_VERSION-$(uname -m)-unknown-linux-gnu
      release=${GATES_SOURCE:?set it in this file}/releases/download/$GATES_VERSION
      folder=$(mktemp -d)
      if curl -fsSL --retry 3 -o "$folder/$archive.tar.gz" "$release/$archive.tar.gz"; then
        curl -fsSL --retry 3 -o "$folder/SHA256SUMS" "$release/SHA256SUMS"
        (cd "$folder" && grep " $archive.tar.gz$" SHA256SUMS | sha256sum --check)
        mkdir "$folder/bin"
        tar -xzf "$folder/$archive.tar.gz" -C "$folder/bin" --strip-components 1
      else
        echo "$GATES_SOURCE has no release $GATES_VERSION for this machine, so it is built"
        cargo install --locked --root "$folder" --git "$GATES_SOURCE" gates-cli
      fi
      export PATH="$folder/bin:$PATH"
    # A pipeline for merged results holds the target branch's tip, so that is its base.
    - >-
      gates ci --approve --root "$PROJECT_ROOT"
      --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      --junit gates.xml --markdown gates-summary.md --logs gates-logs
      ${reviewer:+--reviewed-by "$reviewer" --accept-handoff}
  artifacts:
    when: always
    expose_as: gates summary
    paths: [gates-summary.md, gates-logs/]
    reports:
      junit: gates.xml
