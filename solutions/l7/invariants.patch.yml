# For dsh 0.1.5-rc.1. The registry checks nothing by itself: each companion adds one package's rules.
- insert:
    - {id: invariants, name: '@deepseek-ai/dsh-invariants'}
    - {id: session-invariant, name: '@deepseek-ai/dsh-session/invariant'}
    - {id: agent-loop-invariant, name: '@deepseek-ai/dsh-agent-loop/invariant'}
