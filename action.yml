name: outbox-schema
description: Proves that every outbox event ever written still reads and still means the same.
branding:
  icon: check-circle
  color: green
inputs:
  against:
    description: The branch to compare with. By default, a pull request's or merge queue's base; empty for the ledger alone.
    default: ${{ github.base_ref || github.event.merge_group.base_ref }}
  working-directory:
    description: The project's folder. Its dependencies, outbox-schema among them, must be installed.
    default: .
  samples:
    description: A file of new producer output, to check for drift.
    default: ""
  fail-on:
    description: error or warning. By default, what the settings say.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGAINST: ${{ inputs.against }}
        SAMPLES: ${{ inputs.samples }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        flags=()
        if [ -n "$AGAINST" ]; then
          name="${AGAINST#origin/}"
          ref="refs/remotes/origin/${name#refs/heads/}"
          branch="+refs/heads/${name#refs/heads/}:$ref"
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            # The base may have moved on since this commit, and what it gained must not look removed here.
            for depth in 2 100 10000; do
              git merge-base "$ref" HEAD >/dev/null 2>&1 && break
              git fetch --quiet --no-tags --depth="$depth" origin "$branch"
              git fetch --quiet --no-tags --depth="$depth" origin "$(git rev-parse HEAD)"
            done
          elif ! git rev-parse --verify --quiet "$ref" >/dev/null; then
            git fetch --quiet --no-tags origin "$branch"
          fi
          flags+=(--against "${ref#refs/remotes/}")
        fi
        if [ -n "$SAMPLES" ]; then flags+=("--samples=$SAMPLES"); fi
        if [ -n "$FAIL_ON" ]; then flags+=("--fail-on=$FAIL_ON"); fi
        npx --no -- outbox-schema check "${flags[@]}"
