# Sourced at a session's start when the launcher did not lead to harnez. Says once how to get it.
command -v harnez >/dev/null && exit 0
mkdir -p "${CLAUDE_PLUGIN_DATA-}" 2>/dev/null && mkdir "$CLAUDE_PLUGIN_DATA/told" 2>/dev/null || exit 0
echo '{"systemMessage": "The harnez plugin does nothing without the harnez program, which is not on PyPI. In a clone of its repository, run `uv tool install .` or `pipx install .`, then start a new session. If you added the marketplace by its URL, there is a clone in ~/.claude/plugins/marketplaces/harnez."}'
