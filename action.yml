name: blindrun
description: Compare a pull request's AI code reviewer with the one on its base branch, and comment with the result.

inputs:
  paths:
    description: The files that make up the reviewer, a git pathspec on each line. Nothing runs unless one of them changed.
    required: true
  experiment:
    description: The experiment file.
    default: blindrun.yaml
  margin:
    description: The job fails unless a loss of more than this in the primary metric is ruled out. Leave it empty to fail only on a loss that is shown.
    default: "0.1"
  reuse-baseline:
    description: Whether later pushes to a pull request take the base's attempts from the cache, instead of paying for them again.
    default: "true"
  token:
    description: The token that writes the comment. Leave it empty for no comment.
    default: ${{ github.token }}

outputs:
  result:
    description: unchanged, passed, failed, inconclusive or error.
    value: ${{ steps.compare.outputs.result || steps.changes.outputs.result }}

runs:
  using: composite
  steps:
    - name: See whether the reviewer changed
      id: changes
      shell: bash
      env:
        REVIEWER_PATHS: ${{ inputs.paths }}
        EXPERIMENT: ${{ inputs.experiment }}
      run: '"$GITHUB_ACTION_PATH/action/changes.sh"'

    - name: Restore blindrun
      id: binary
      if: steps.changes.outputs.install == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/blindrun/bin
        key: ${{ steps.changes.outputs.binary-key }}

    - name: Install blindrun and its sandbox
      if: steps.changes.outputs.install == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'

    # Saved at once, because the cache's own last step would skip a job that fails.
    - name: Save blindrun
      if: steps.changes.outputs.install == 'true' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/blindrun/bin
        key: ${{ steps.changes.outputs.binary-key }}

    - name: Restore the baseline
      id: baseline
      if: steps.changes.outputs.changed == 'true' && inputs.reuse-baseline == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/blindrun/${{ steps.changes.outputs.name }}/baseline
        key: ${{ steps.changes.outputs.baseline-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.changes.outputs.baseline-key }}-

    - name: Run both versions and compare them
      id: compare
      if: steps.changes.outputs.changed == 'true'
      shell: bash
      env:
        EXPERIMENT: ${{ inputs.experiment }}
        MARGIN: ${{ inputs.margin }}
      run: '"$GITHUB_ACTION_PATH/action/compare.sh"'

    - name: Save the baseline
      if: ${{ !cancelled() && steps.compare.outputs.complete == 'true' && inputs.reuse-baseline == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/blindrun/${{ steps.changes.outputs.name }}/baseline
        key: ${{ steps.baseline.outputs.cache-primary-key }}

    - name: Comment
      if: ${{ !cancelled() && steps.changes.outcome == 'success' && inputs.token != '' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        EXPERIMENT: ${{ inputs.experiment }}
        CHANGED: ${{ steps.changes.outputs.changed }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/action/comment.sh"'
