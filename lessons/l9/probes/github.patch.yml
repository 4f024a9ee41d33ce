# For dsh 0.1.5-rc.1. The adapter verifies a delivery, the runtime runs the rules, and a rule asks for a session.
- insert:
    - {id: webhook, name: '@deepseek-ai/dsh-webhook'}
    - id: webhook-github
      name: '@deepseek-ai/dsh-webhook-github'
      config: {source: lesson, path: /hook, secretEnv: HOOK_SECRET, maxBodyBytes: 65536}
    - {id: github-rule, name: ../github-rule.mjs}
