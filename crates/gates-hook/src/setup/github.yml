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
        run: cargo +stable install --locked --git "${GATES_SOURCE:?set it in this workflow}" gates-cli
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
