# Verifies each pull request's ledgers from scratch. This runs the pull request's own commands,
# so give it no secrets, no write permission and no self-hosted runner.
name: gates
on:
  pull_request:
  pull_request_review:
    types: [submitted, dismissed]
permissions:
  contents: read
  pull-requests: read
env:
  # Spelled out, since a fork's pull request sees no repository variable.
  GATES_SOURCE: @SOURCE@
  GATES_VERSION: @VERSION@
  PROJECT_ROOT: @ROOT@
jobs:
  gates:
    runs-on: ubuntu-latest
    steps:
      # An approval counts if it is of the latest commit, from someone with write access other than
      # the author. A run that failed while it waited for one passes when it is re-run.
      - name: Find an approval
        id: approval
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          QUERY: |
            query($owner: String!, $name: String!, $number: Int!) {
              repository(owner: $owner, name: $name) {
                pullRequest(number: $number) {
                  latestOpinionatedReviews(first: 100, writersOnly: true) {
                    nodes { state author { login } commit { oid } }
                  }
                }
              }
            }
          FILTER: |
            [.data.repository.pullRequest.latestOpinionatedReviews.nodes[]
              | select(.state == "APPROVED" and .commit.oid == env.COMMIT)
              | .author.login | select(. != null and . != env.AUTHOR)][0] // ""
        run: |
          reviewer=$(gh api graphql -f query="$QUERY" --jq "$FILTER" -F number="$NUMBER" \
            -f owner="${GITHUB_REPOSITORY%/*}" -f name="${GITHUB_REPOSITORY#*/}")
          echo "reviewer=$reviewer" >> "$GITHUB_OUTPUT"
      - name: Install gates
        run: |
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
            cargo +stable install --locked --root "$folder" --git "$GATES_SOURCE" gates-cli
          fi
          echo "$folder/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install here whatever the checks need.
      - name: Verify the gates
        env:
          BASE: origin/${{ github.event.pull_request.base.ref }}
          REVIEWER: ${{ steps.approval.outputs.reviewer }}
        run: >-
          gates ci --approve --root "$PROJECT_ROOT" --base "$BASE" --logs "$RUNNER_TEMP/gates-logs"
          ${REVIEWER:+--reviewed-by "$REVIEWER" --accept-handoff}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: gates-logs-${{ github.run_attempt }}
          path: ${{ runner.temp }}/gates-logs
          if-no-files-found: ignore
