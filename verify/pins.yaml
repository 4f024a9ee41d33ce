# Every harness version that `verify` installs. The first of each harness is its default.
dsh:
  0.2.1-rc.2:
    wheel:
      requirement: deepseek-harness-runtime-bin==0.2.1rc2
      program: deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-{platform}
      sha256:
        linux-x64: 0a0a4eb85a22cd9339972e6a5ced77a27ec791353a5b220e3e10b8cdbbdeca39
        linux-arm64: 71ed869e3e9a0e3ea398521730889d2d7e154767834165f1553755818e3f2a78
        macos-x64: 80614eee24916ce97d692baf8aed3ba146ed00fc2155d266cb0ede98d9354139
        macos-arm64: 96a173abd14141d5328a78791b69729cbfe22fa3e9daf1dc2600d0daa4d6bb28
      sdk:
        requirement: deepseek-harness-sdk==0.2.1rc2
        sha256: 30fc72c67f20ff4b46c6952087ea596fc70c2692001aa372185a24f9866bdc46
        dependencies: [pydantic==2.14.4]
  0.1.5-rc.1:
    wheel:
      requirement: deepseek-harness-runtime-bin==0.1.5rc1
      program: deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-{platform}
      sha256:
        linux-x64: ad877237382baff4628969a9ebdbfe38486d971b7987c032d0e29775759b5229
        linux-arm64: 32b7bb7887ea89f12462274d1b21acfafb00d38d94e11a5d7122492f185e4f85
        macos-x64: c94e6b7f6339a79fea47cba2d841976d87faabab1fb35e7bb9609d8cde9238d5
        macos-arm64: 65f20c541a499f08c36ac3bfdafce350ca8c7cc23488c1faf4d9b9524b547156
      sdk:
        requirement: deepseek-harness-sdk==0.1.5rc1
        sha256: 8d9897e97e8a95fd738cb2c3e2c563951d824e43847ec6f3b0fb172c0729b4d8
        dependencies: [pydantic==2.14.4]
codex:
  0.182.0:
    npm:
      package: "@openai/codex@0.182.0"
      programs: ["@openai/codex/bin/codex.js"]
      node: &node 26.15.1
claude-code:
  2.1.361:
    npm:
      package: "@anthropic-ai/claude-code@2.1.361"
      programs: ["@anthropic-ai/claude-code-{platform}/claude"]
opencode:
  1.19.6:
    npm:
      package: opencode-ai@1.19.6
      # The baseline build, which only x64 has, also runs without AVX2.
      programs: ["opencode-{platform}-baseline/bin/opencode", "opencode-{platform}/bin/opencode"]
      ripgrep: &ripgrep 1.18.0
pi:
  1.12.0:
    npm:
      package: "@earendil-works/pi-coding-agent@1.12.0"
      programs: ["@earendil-works/pi-coding-agent/dist/bundle/cli.js"]
      ripgrep: *ripgrep
      node: *node
gemini:
  0.72.0:
    npm:
      package: "@google/gemini-cli@0.72.0"
      programs: ["@google/gemini-cli/bundle/gemini.js"]
      node: *node
