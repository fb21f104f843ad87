"""How each kind of command is started: the user's own, Claude Code and Codex."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import tomli_w

from trials.play.spec import AgentSpec

_OF_THE_MACHINE = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
)
ALWAYS_GRANTED = (*_OF_THE_MACHINE, *_PROXIES, *CERTIFICATES)


class Launch(NamedTuple):
    """`files` are written in the fresh home folder."""

    words: list[str]
    variables: Mapping[str, str] = {}
    files: Mapping[str, str] = {}


class Program(NamedTuple):
    """A coding agent that Daybook knows. `model` is the default, and one of `keys` may hold its key.

    `log` matches the files in its home folder where it lists its requests, if it does not print them.
    """

    command: str
    package: str
    provider: str
    model: str
    keys: tuple[str, ...]
    launch: Callable[[Mapping[str, Any], str, str], Launch]
    log: str = ""

    def key_variable(self, options: Mapping[str, Any]) -> str:
        found = (name for name in self.keys if os.environ.get(name, "").strip())
        return options.get("api_key_env") or next(found, self.keys[0])


def _claude_code(options: Mapping[str, Any], key_variable: str, url: str) -> Launch:
    tools = ["Bash", "Read", "Write", "Edit"] if options.get("shell") else []
    words = [
        *("claude", "-p", "--model", options["model"], "--mcp-config", "{mcp_config}", "--strict-mcp-config"),
        *("--tools", ",".join(tools), "--allowedTools", ",".join(["mcp__daybook", *tools])),
        *("--setting-sources", "", "--no-session-persistence", "--disable-slash-commands"),
        *("--output-format", "stream-json", "--verbose", "--include-partial-messages"),
        *(("--effort", options["effort"]) if "effort" in options else ()),
    ]
    known = key_variable in PROGRAMS["claude-code"].keys
    variables = {
        key_variable if known else "ANTHROPIC_API_KEY": _key(key_variable),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return Launch(words, variables | ({"ANTHROPIC_BASE_URL": url} if url else {}))


def _codex(options: Mapping[str, Any], key_variable: str, url: str) -> Launch:
    unwanted = ["multi_agent", "apps", "plugins", "goals", "image_generation", "view_image", "sleep_tool"]
    # With the last of these, a wrong address would be tried until the wake's time was up.
    unwanted += ["tool_suggest", "unbounded_connection_retries"]
    unwanted += [] if options.get("shell") else ["shell_tool", "unified_exec"]
    config = {
        "model": options["model"],
        **({"model_reasoning_effort": options["effort"]} if "effort" in options else {}),
        "model_provider": "daybook",
        "approval_policy": "never",
        # Its own sandbox is not needed inside Daybook's.
        "sandbox_mode": "danger-full-access" if options.get("confined", True) else "workspace-write",
        "web_search": "disabled",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "agents": {"enabled": False},
        "skills": {"include_instructions": False},
        "features": dict.fromkeys(unwanted, False),
        "model_providers": {
            "daybook": {
                "name": "daybook",
                "base_url": url or "https://api.openai.com/v1",
                "env_key": "OPENAI_API_KEY",
            }
        },
        "mcp_servers": {
            "daybook": {
                "url": "{mcp_url}",
                "bearer_token_env_var": "DAYBOOK_MCP_TOKEN",
                "default_tools_approval_mode": "approve",
                "required": True,
                "omit_tools_from": ["deferred"],
                "startup_timeout_sec": 120,
                "tool_timeout_sec": 3600,
            }
        },
    }
    return Launch(
        ["codex", "exec", "--json", "--skip-git-repo-check"],
        {"OPENAI_API_KEY": _key(key_variable)},
        {".codex/config.toml": tomli_w.dumps(config)},
    )


def _key(variable: str) -> str:
    """A server of one's own may need none, but both programs ask for one."""
    return os.environ.get(variable, "").strip() or "none"


PROGRAMS = {
    "claude-code": Program(
        "claude",
        "@anthropic-ai/claude-code",
        "anthropic",
        "claude-sonnet-5-5",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        _claude_code,
    ),
    "codex": Program(
        "codex",
        "@openai/codex",
        "openai",
        "gpt-6-sol",
        ("OPENAI_API_KEY", "CODEX_API_KEY"),
        _codex,
        ".codex/sessions/*/*/*/*.jsonl",
    ),
}


def address_of(agent: AgentSpec) -> str:
    """Of a known program's model, with any key in it. Empty for the provider's own."""
    variable = f"{PROGRAMS[agent.name].provider.upper()}_BASE_URL"
    return os.path.expandvars(agent.options.get("base_url") or os.environ.get(variable, ""))


def launch_of(agent: AgentSpec) -> Launch:
    if not (program := PROGRAMS.get(agent.name)):
        return Launch(agent.options["command"])
    launch = program.launch(agent.options, program.key_variable(agent.options), address_of(agent))
    return launch._replace(words=[*launch.words, *agent.options.get("args", ())])
