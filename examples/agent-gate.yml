# Give an agent a task, and fail the job unless its work is green. Copy this to .github/workflows/,
# and set the variable HARNEZ_GIT_URL and the secret ANTHROPIC_API_KEY in the repository.
name: Agent

on:
  workflow_dispatch:
    inputs:
      task:
        description: What the agent is to do
        required: true

permissions:
  contents: read

defaults:
  run:
    shell: bash  # Naming it turns on pipefail, which the gate needs.

env:
  HARNEZ_NO_DAEMON: "1"

jobs:
  agent:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install harnez and the agent
        env:
          HARNEZ_GIT_URL: ${{ vars.HARNEZ_GIT_URL }}
        run: |
          pipx install "git+$HARNEZ_GIT_URL"
          npm install --global @anthropic-ai/claude-code

      - name: Add the hooks
        id: hooks
        run: harnez install claude-code --yes --timeout 10m

      - name: Run the agent
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ inputs.task }}
        run: claude -p --permission-mode acceptEdits --allowedTools "Bash(make test)" <<< "$TASK"

      - name: Report
        if: ${{ !cancelled() && steps.hooks.outcome == 'success' }}
        run: harnez report --here --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Gate
        if: ${{ !cancelled() && steps.hooks.outcome == 'success' }}
        # The indent makes a code block, so that nothing in a command or an error is read as markup.
        run: |
          printf '\n### Is the work green?\n\n' >> "$GITHUB_STEP_SUMMARY"
          harnez session last --check 2>&1 | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
