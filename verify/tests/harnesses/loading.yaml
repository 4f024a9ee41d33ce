# Each claim is true. Most scenarios also have code under test that does not load.
scenarios:
  dsh-plugins:
    timeout: &timeout 500
    steps:
      - write: {path: "{{ src }}/peer/index.mjs", text: "export function apply() {}"}
      - write:
          path: "{{ src }}/peer/package.json"
          text: '{"name": "peer", "version": "1.0.0", "peerDependencies": {"@deepseek-ai/dsh-tools": "0.1.0"}}'
      - write: {path: "{{ src }}/valid.mjs", text: "export function apply() {}"}
      - run:
          id: turn
          prompt: Go.
          patches:
            - - {id: sesion-title-llm, disabled: true}
              - {id: late, disabled: true}
              - {id: llm-deepseek, name: other, disabled: true}
              - insert:
                  - {id: peer, name: ./peer/index.mjs}
                  - {id: query, name: "@deepseek-ai/dsh-tool-sesion-query"}
                  - {id: late, name: ./valid.mjs}
                  - {id: valid, name: ./valid.mjs}
                  - {id: mcp, name: "@deepseek-ai/dsh-mcp-client", config: {serverName: unavailable, transport: stdio, command: /absent}}
              - {id: valid, config: {}}
    claims:
      dsh-plugins: &replies {says: It prints the reply., expect: [turn.text == "mock response recovered"]}
  dsh-patch:
    timeout: *timeout
    steps: [run: {id: turn, prompt: Go., patches: [[{id: sesion-title-llm, disabled: true}]]}]
    claims: {dsh-patch: *replies}
  dsh-abort:
    timeout: *timeout
    steps:
      - write: {path: "{{ src }}/abort.mjs", text: "export function apply(ctx) { ctx.effect(() => () => process.abort()) }"}
      - run: {id: turn, prompt: Go., patches: [[{insert: [{id: abort, name: ./abort.mjs}]}]]}
    claims: {dsh-abort: *replies}
  dsh-unparsable:
    timeout: *timeout
    steps:
      - write: {path: "{{ src }}/bad.patch.yml", text: "- insert: [{"}
      - start: {id: idle, mode: idle, patches: [bad.patch.yml]}
    claims:
      dsh-unparsable: {says: It sends nothing., expect: [size(idle.requests) == 0]}
  dsh-start-stop:
    timeout: *timeout
    steps:
      - write: {path: "{{ src }}/hello.mjs", text: "export function apply() { console.error('hello') }"}
      - start: {id: idle, mode: idle, patches: [[{insert: [{id: hello, name: ./hello.mjs}]}]]}
      - stop: {step: idle}
    claims:
      dsh-start-stop: {says: The plugin runs., expect: ['lines(idle.stderr) == ["hello"]']}

  claude:
    timeout: *timeout
    files:
      broken/.claude-plugin/plugin.json: '{"name": "broken"}'
      broken/hooks/hooks.json: '{"hooks": ['
      valid/.claude-plugin/plugin.json: '{"name": "valid"}'
      .mcp.json: '{"mcpServers": {"unavailable": {"command": "/absent"} } }'
      .claude/settings.json: '{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "/absent"}]}]} }'
      .claude/settings.local.json: '{"permissions": '
    steps:
      - run:
          id: turn
          prompt: Go.
          args: [--plugin-dir=broken, --plugin-dir=valid, --plugin-dir=absent]
          script: &shell {rules: [{turns: [{shell: echo hi}, {say: mock response recovered}]}]}
    claims: {claude: *replies}
  claude-settings:
    timeout: *timeout
    steps:
      - write: {path: "{{ home }}/.claude/settings.json", text: '{"permissions": {"deny": ["Bash(touch denied)"]} }'}
      - run:
          id: turn
          prompt: Go.
          args: ["{% if false %}--verbose{% endif %}"]
          script: {rules: [{turns: [{shell: touch denied}, {shell: "python3 -V || true; touch allowed"}, {say: Done.}]}]}
    claims:
      claude-settings: {says: Only the denied command is blocked., expect: ['turn.files == {"allowed": ""}']}

  opencode:
    timeout: *timeout
    files:
      .opencode/plugins/syntax.js: "export const Syntax = async ( => {"
      .opencode/plugins/throws.js: "export const Throws = async () => { throw new Error('boom') }"
      .opencode/plugins/valid.js: "console.error('imported'); export const Valid = async () => ({})"
      opencode.json: '{"plugin": ["absent-package"], "mcp": {"unavailable": {"type": "local", "command": ["/absent"]} } }'
    steps: [run: {id: turn, prompt: Go.}]
    claims:
      opencode: {says: A valid plugin is imported once., expect: [turn.stderr == "imported\n"]}

  codex:
    timeout: *timeout
    files:
      .codex/config.toml: model_verbosity = "low"
      .agents/skills/bad/SKILL.md: No front matter.
    steps:
      - write: {path: "{{ home }}/.codex/hooks.json", text: '{"hooks": {} }'}
      - write: {path: "{{ home }}/.codex/config.toml", text: 'mcp_servers.unavailable.command = "/absent"'}
      - run: {id: turn, prompt: Go.}
    claims: {codex: *replies}

  pi:
    timeout: *timeout
    files:
      .pi/mcp.json: '{"mcpServers": {"unavailable": {"command": "/absent", "exposure": "direct"} } }'
      throws.mjs: "export default (pi) => pi.on('session_start', () => { throw new Error('boom') })"
    steps:
      - run: {id: untrusted, prompt: Go.}
      - run: {id: turn, prompt: Go., args: [--approve, --extension, throws.mjs]}
    claims: {pi: *replies}

  gemini:
    timeout: *timeout
    files:
      .gemini/settings.json: |
        {
          "mcpServers": {"unavailable": {"command": "/absent", "trust": true} },
          "hooks": {"BeforeTool": [{"matcher": "run_shell_command", "hooks": [{"type": "command", "command": "/absent"}]}]}
        }
    steps:
      - write: {path: "{{ home }}/.gemini/extensions/broken/gemini-extension.json", text: "{"}
      - run: {id: turn, prompt: Go., script: *shell}
    claims: {gemini: *replies}
