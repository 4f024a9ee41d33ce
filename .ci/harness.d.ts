// dsh supplies these packages when it loads a plugin, so they have no types here.
declare module '@deepseek-ai/*'
declare module 'zod'
